#include "analyzer/capture.h"

#include <stddef.h>

#include "analyzer/units.h"

const struct device unknown_device = {.id = -1, .name = "unknown GPU"};

static const struct {
    const char *key;
    size_t offset;
} text_keys[] = {
#define KEY(name) \
    { #name, offsetof(struct capture, name) }
    KEY(command),  KEY(host),   KEY(gpuprof_version), KEY(cupti_version), KEY(driver_version),
    KEY(counters), KEY(source), KEY(window),          KEY(selection),     KEY(incomplete_reason),
#undef KEY
};

static char **text_field(struct capture *capture, size_t index) {
    return (char **)((char *)capture + text_keys[index].offset);
}

static void read_fact(struct capture *capture, const struct query *row) {
    const char *key = query_text_or(row, 0, "");
    for (size_t i = 0; i < COUNT_OF(text_keys); i++)
        if (strcmp(key, text_keys[i].key) == 0 && !*text_field(capture, i))
            *text_field(capture, i) = query_copy(row, 1);
    int loss = query_word(row, 0, loss_kind_words, LOSS_KIND_COUNT);
    if (loss >= 0)
        capture->losses[loss] = query_int(row, 1);
    else if (strcmp(key, "lost_records") == 0)
        capture->lost_records = query_int(row, 1);
    else if (strcmp(key, "complete") == 0)
        capture->complete = query_int(row, 1) == 1;
    else if (strcmp(key, "unified_memory") == 0)
        capture->lacks_page_faults = true;
    else if (strcmp(key, "wall_ns") == 0)
        capture->wall_ns = query_real(row, 1);
    else if (strcmp(key, "exit_status") == 0)
        capture->exit_status = query_real(row, 1);
}

static struct error *load_facts(sqlite3 *db, struct capture *capture) {
    QUERY(facts, db, "SELECT key, value FROM capture");
    while (query_next(&facts))
        read_fact(capture, &facts);
    TRY(query_finish(&facts));

    QUERY(notices, db, "SELECT message FROM notices WHERE message IS NOT NULL");
    while (query_next(&notices))
        *VEC_ADD(&capture->notices) = query_copy(&notices, 0);
    TRY(query_finish(&notices));
    return db_read_int(db, "SELECT count(*) FROM processes", &capture->processes);
}

static struct error *load_devices(sqlite3 *db, struct capture *capture) {
#define X(column) ", " #column
    QUERY(rows, db, "SELECT id, name" DEVICE_NUMBERS(X) " FROM devices ORDER BY id");
#undef X
    while (query_next(&rows)) {
        struct device *device = VEC_ADD(&capture->devices);
        device->id = query_int(&rows, 0);
        device->name = text_copy(query_text_or(&rows, 1, unknown_device.name));
        int at = 2;
#define X(column) device->column = query_int(&rows, at++);
        DEVICE_NUMBERS(X)
#undef X
    }
    return query_finish(&rows);
}

struct error *capture_load(sqlite3 *db, struct capture **out) {
    CLEANUP(capture_destroy_at) struct capture *capture = NEW(struct capture, 1);
    capture->wall_ns = capture->exit_status = NAN;
    TRY(load_facts(db, capture));
    TRY(load_devices(db, capture));
    *out = TAKE(capture);
    return NULL;
}

void capture_destroy(struct capture *capture) {
    if (!capture)
        return;
    for (size_t i = 0; i < COUNT_OF(text_keys); i++)
        free(*text_field(capture, i));
    VEC_FOREACH (notice, &capture->notices)
        free(*notice);
    VEC_FREE(&capture->notices);
    VEC_FOREACH (device, &capture->devices)
        free(device->name);
    VEC_FREE(&capture->devices);
    free(capture);
}

static int by_id(const void *id, const void *device) {
    return ORDER(*(const int64_t *)id, ((const struct device *)device)->id);
}

const struct device *capture_device(const struct capture *capture, int64_t id) {
    if (!capture->devices.count)
        return &unknown_device;
    const struct device *found =
        bsearch(&id, capture->devices.items, capture->devices.count, sizeof *found, by_id);
    return found ?: &unknown_device;
}
