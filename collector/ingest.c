/* The life of a capture that is being written. */
#include <libiberty/ansidecl.h>
#include <libiberty/objalloc.h>
#include <stdarg.h>
#include <sys/param.h>

#include "collector/ingest_state.h"
#include "collector/stacks.h"
#include "collector/summary.h"
#include "collector/totals.h"

const struct ingest_extension *const ingest_extensions[EXTENSION_COUNT] = {
    &ingest_source_extension,
    &ingest_sampler_extension,
};

struct ingest *ingest_create(sqlite3 *db, const struct ingest_options *options) {
    struct ingest *ingest = NEW(struct ingest, 1);
    ingest->sink.db = db;
    ingest->options = *options;
    ingest->texts = must(objalloc_create());
    ingest->summary = summary_create();
#define X(table, columns) ingest->rows.table = ingest_rows(ingest, #table, columns);
    INGEST_TABLES(X)
#undef X
    ingest->stacks = stacks_create(ingest, options->sysroot);
    ingest->totals = totals_create(&ingest->sink);
    for (size_t i = 0; i < EXTENSION_COUNT; i++)
        ingest->extensions[i] = ingest_extensions[i]->create(ingest);
    return ingest;
}

void ingest_destroy(struct ingest *ingest) {
    if (!ingest)
        return;
    for (size_t i = 0; i < EXTENSION_COUNT; i++)
        ingest_extensions[i]->destroy(ingest->extensions[i]);
    row_sink_release(&ingest->sink);
    stacks_destroy(ingest->stacks);
    totals_destroy(ingest->totals);
    summary_destroy(ingest->summary);
    map_clear(&ingest->launcher_keys);
    map_clear(&ingest->devices);
    map_clear(&ingest->functions);
    map_clear(&ingest->shapes);
    map_clear(&ingest->range_paths);
    VEC_FREE(&ingest->origins);
    VEC_FREE(&ingest->range_totals);
    VEC_FREE(&ingest->cut_off_pids);
    map_clear(&ingest->departures);
    objalloc_free(ingest->texts);
    free(ingest);
}

sqlite3 *ingest_db(const struct ingest *ingest) {
    return ingest->sink.db;
}

void ingest_check(struct ingest *ingest, struct error *error) {
    row_sink_check(&ingest->sink, error);
}

bool ingest_has_failed(const struct ingest *ingest) {
    return ingest->sink.failure != NULL;
}

struct rows *ingest_rows(struct ingest *ingest, const char *table, const char *columns) {
    return rows_create(&ingest->sink, table, columns, NULL);
}

const char *ingest_keep(struct ingest *ingest, const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(must(_objalloc_alloc(ingest->texts, size)), text, size);
}

void ingest_notice(struct ingest *ingest, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_format_list(format, arguments);
    va_end(arguments);
    summary_notice(ingest->summary, message);
}

void ingest_incomplete(struct ingest *ingest, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *reason = text_format_list(format, arguments);
    va_end(arguments);
    summary_incomplete(ingest->summary, reason);
}

static void explain_cut_off(struct ingest *ingest) {
    size_t count = ingest->cut_off_pids.count;
    const char *signal = summary_get(ingest->summary, "signal");
    AUTO_FREE char *who = count == 1 ? text_format("process %d", ingest->cut_off_pids.items[0])
                                     : text_format("%zu processes", count);
    if (signal)
        ingest_incomplete(ingest, "the program was ended by %s, which cut off the records of %s",
                          signal, who);
    else
        ingest_incomplete(ingest,
                          "the records of %s were cut off, by a crash, a kill or a full disk", who);
}

int64_t ingest_wall_ns(const struct ingest *ingest) {
    const char *stated = summary_get(ingest->summary, "wall_ns");
    return MAX(strtoll(stated ?: "0", NULL, 10), ingest->last_ns);
}

/* A process whose records stop short lived until `gpuprof run` saw it go, or else to the end. */
static struct error *settle_ends(struct ingest *ingest) {
    if (!summary_get(ingest->summary, "exit_status"))
        return NULL;
    QUERY(rows, ingest->sink.db,
          "SELECT pid, start_ns, id FROM processes WHERE ending IS NULL OR ending = ?",
          DB_TEXT(ending_words[ENDING_WINDOW]));
    QUERY(update, ingest->sink.db, "UPDATE processes SET end_ns = max(end_ns, ?) WHERE id = ?");
    int64_t wall_ns = ingest_wall_ns(ingest);
    while (query_next(&rows)) {
        int64_t key[] = {query_int(&rows, 0), query_int_or(&rows, 1, CELL_NULL)};
        const int64_t *gone_ns = map_find(&ingest->departures, key, sizeof key);
        QUERY_RUN(&update, DB_INT(gone_ns ? MIN(*gone_ns, wall_ns) : wall_ns),
                  DB_INT(query_int(&rows, 2)));
    }
    TRY(query_finish(&update));
    return query_finish(&rows);
}

/* `gpuprof run` states most of these itself. */
static void describe_run(struct ingest *ingest) {
    struct summary *summary = ingest->summary;
    if (!summary_get(summary, "command"))
        summary_set(summary, "command", ingest->first_command);
    summary_set_number(summary, "wall_ns", ingest_wall_ns(ingest));
    summary_set_number(summary, "start_unix_ns", ingest->start_unix_ns);
    summary_set(summary, "host", ingest->host);
    summary_set(summary, "gpuprof_version", GPUPROF_VERSION);
    if (ingest->cut_off_pids.count)
        explain_cut_off(ingest);
    if (!ingest->last_process)
        ingest_notice(ingest, "No process used CUDA, so the capture is empty. If one should have, "
                              "check that no wrapper clears its environment or runs it in another "
                              "container, and run `gpuprof doctor`.");
    /* `--source memory` names kernels, but no stream. */
    if (ingest->has_window && !ingest->last_stream && !map_count(&ingest->functions))
        ingest_notice(ingest, "No GPU work fell inside the window of capture. Open it at another "
                              "time, or for longer.");
}

struct error *ingest_finish(struct ingest *ingest) {
    totals_write(ingest->totals);
    write_definitions(ingest);
    row_sink_flush(&ingest->sink);
    for (size_t i = 0; i < EXTENSION_COUNT; i++)
        ingest_extensions[i]->finish(ingest->extensions[i]);
    row_sink_flush(&ingest->sink);
    ingest_check(ingest, settle_ends(ingest));
    describe_run(ingest);
    ingest_check(ingest, summary_write(ingest->summary, ingest->sink.db));
    ingest_check(ingest,
                 db_execute(ingest->sink.db, "UPDATE processes SET rank = (SELECT value FROM "
                                             "capture WHERE key = 'rank') WHERE rank IS NULL"));
    return TAKE(ingest->sink.failure);
}
