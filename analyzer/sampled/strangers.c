#include "analyzer/sampled/strangers.h"

#include <inttypes.h>

#include "analyzer/sampled/equations.h"

/* The driver runs a few kernels of its own, as when it loads a module. */
static const double MAX_UNEXPLAINED_ACTIVITY = 0.02;

#define NOTICE_START "Another process used GPU %" PRId64 " "

/* NVML numbers processes as the host does, not as a container does, so only counts compare. A
 * process keeps its context for a moment after its last record. */
static struct error *count_strangers(sqlite3 *db, int64_t device, int64_t *strangers) {
    QUERY(most, db,
          "WITH ours AS MATERIALIZED (SELECT start_ns, end_ns FROM processes"
          "  WHERE host IS (SELECT host FROM devices WHERE id = ?1))"
          " SELECT max(processes - (SELECT count(*) FROM ours"
          "  WHERE start_ns <= time_ns AND coalesce(time_ns <= end_ns + 1e9, 1)))"
          " FROM device_readings WHERE device = ?1",
          DB_INT(device));
    *strangers = query_next(&most) ? query_int(&most, 0) : 0;
    return query_finish(&most);
}

struct error *sampled_note_strangers(sqlite3 *db, const struct device *device,
                                     const struct evidence *evidence) {
    int64_t strangers;
    TRY(count_strangers(db, device->id, &strangers));
    CLEANUP(equations_destroy_at) struct equations *equations = equations_create(evidence, 0);
    bool ran_kernels = equations->background[CHANNEL_SM_ACTIVE] > MAX_UNEXPLAINED_ACTIVITY;

    /* A merge may have brought in the very process that an earlier notice was about. */
    AUTO_FREE char *pattern = text_format(NOTICE_START "%%", device->id);
    TRY(DB_RUN(db, "DELETE FROM notices WHERE message LIKE ?", DB_TEXT(pattern)));
    if (strangers <= 0 && !ran_kernels)
        return NULL;
    AUTO_FREE char *message = text_format(
        NOTICE_START "(%s). Sampled values count the whole GPU, so they include whatever it did.",
        device->id,
        ran_kernels ? "SMs were active between the traced kernels" : "it had a context");
    return DB_RUN(db, "INSERT INTO notices VALUES(?)", DB_TEXT(message));
}
