#include "analyzer/tracks.h"

#include <sys/param.h>

static void hand_over(struct tracks *tracks, struct track_event event) {
    tracks->start_ns = MIN(tracks->start_ns, event.start_ns);
    tracks->end_ns = MAX(tracks->end_ns, event.start_ns + event.duration_ns);
    tracks->take(tracks->context, &event);
}

static void take_rows(struct tracks *tracks, struct query *rows, enum track_source source) {
    for (struct track_row row; track_rows_next(rows, source, &row);) {
        struct track_event event = {
            .type = event_type_of_row(&tracks->types, source, &row),
            .start_ns = row.start_ns,
            .duration_ns = row.duration_ns,
            .busy_ns = row.duration_ns,
            .call_start_ns = row.latency_ns == DB_NULL ? DB_NULL : row.start_ns - row.latency_ns,
            .call_ns = row.call_ns,
            .count = row.count,
            .bytes = row.bytes,
            .address = row.address,
        };
        tracks->reduced[source].detailed++;
        hand_over(tracks, event);
    }
}

/* Stretches are read in order and never twice, however a damaged file lists them. */
static struct error *take_details(sqlite3 *db, struct tracks *tracks, enum track_source source) {
    TRACK_ROWS(rows, db, source);
    QUERY(stretches, db,
          "SELECT first_id, last_id FROM track_details WHERE source = ? ORDER BY first_id",
          DB_TEXT(track_source_tables[source]));
    int64_t next_id = 0;
    while (query_next(&stretches)) {
        int64_t last_id = track_bounded(query_int(&stretches, 1));
        QUERY_RESTART(&rows, DB_INT(MAX(query_int(&stretches, 0), next_id)), DB_INT(last_id));
        take_rows(tracks, &rows, source);
        next_id = MAX(next_id, last_id + 1);
    }
    if (next_id == 0) {
        QUERY_RESTART(&rows, DB_INT(0), DB_INT(INT64_MAX));
        take_rows(tracks, &rows, source);
    }
    TRY(query_finish(&stretches));
    return query_finish(&rows);
}

/* An event with no call, of which only the times and the type are known. */
static struct track_event plain_event(const struct event_type *type, int64_t start_ns,
                                      int64_t duration_ns) {
    duration_ns = MAX(track_bounded(duration_ns), 0);
    return (struct track_event){.type = type,
                                .start_ns = track_bounded(start_ns),
                                .duration_ns = duration_ns,
                                .busy_ns = duration_ns,
                                .call_start_ns = DB_NULL,
                                .call_ns = -1,
                                .count = 1};
}

static const struct event_type *group_type(struct event_types *types, enum track_kind kind,
                                           int64_t owner) {
    static const char *const categories[TRACK_KIND_COUNT] = {
        [TRACK_OF_RANGES] = "range",         [TRACK_OF_PROJECTIONS] = "range",
        [TRACK_OF_CALLS] = "launch",         [TRACK_OF_KERNELS] = "kernel",
        [TRACK_OF_COPIES] = "copy",          [TRACK_OF_MIGRATIONS] = "copy",
        [TRACK_OF_CPU_FAULTS] = "cpu_fault", [TRACK_OF_GPU_FAULTS] = "gpu_fault",
        [TRACK_OF_THRASHING] = "thrashing",
    };
    const struct track *track = track_catalog_track(&types->catalog, kind, owner);
    AUTO_FREE char *name = text_format("%s, grouped", track->title);
    struct track_label *label = track_catalog_label(&types->catalog, categories[kind] ?: "", name);
    label->grouped = true;
    return event_type_on_track(types, track, label, 0);
}

static struct error *take_groups(sqlite3 *db, struct tracks *tracks) {
    QUERY(rows, db,
          "SELECT source, track, owner, start_ns, end_ns - start_ns, events, total_ns, bytes "
          "FROM track_groups");
    while (query_next(&rows)) {
        int source = query_word(&rows, 0, track_source_tables, TRACK_SOURCE_COUNT);
        int kind = query_word(&rows, 1, track_kind_keys, TRACK_KIND_COUNT);
        if (source < 0 || kind < 0)
            continue;
        const struct event_type *type = group_type(&tracks->types, kind, query_int(&rows, 2));
        struct track_event event = plain_event(type, query_int(&rows, 3), query_int(&rows, 4));
        event.count = track_bounded(query_int(&rows, 5));
        event.busy_ns = track_bounded(query_int(&rows, 6));
        event.bytes = track_bounded(query_int(&rows, 7));
        hand_over(tracks, event);
        /* The calls that launches and transfers hold are not rows of their own. */
        if (kind != TRACK_OF_CALLS || source == TRACK_CALLS)
            tracks->reduced[source].grouped =
                track_bounded(tracks->reduced[source].grouped + event.count);
    }
    return query_finish(&rows);
}

static struct track_event device_event(struct tracks *tracks, enum track_kind kind,
                                       const char *category, const struct device_span *span,
                                       int64_t stack_id) {
    struct track_catalog *catalog = &tracks->types.catalog;
    const struct track *track = track_catalog_track(catalog, kind, span->device);
    const struct track_label *label =
        track_catalog_label(catalog, category, span->cause ?: "Unknown");
    const struct event_type *type = event_type_on_track(&tracks->types, track, label, stack_id);
    return plain_event(type, span->start_ns, span->duration_ns);
}

static void take_gap(struct tracks *tracks, const struct idle_gap *gap) {
    /* A gap that was mostly the profiler's time would look like the program's fault. */
    if (gap->idle_ns < gap->duration_ns / 2)
        return;
    AUTO_FREE char *name = text_format("Idle: %s", idle_cause_labels[gap->cause]);
    struct device_span span = {gap->device, gap->start_ns, gap->duration_ns, name};
    struct track_event event = device_event(tracks, TRACK_OF_IDLE, "idle", &span, gap->stack_id);
    event.busy_ns = track_bounded(gap->idle_ns);
    hand_over(tracks, event);
}

struct error *tracks_load(sqlite3 *db, const struct kernel_set *kernels,
                          const struct timeline *timeline, const struct device_tracks *sampled,
                          struct tracks *tracks) {
    event_types_open(db, kernels, &tracks->types);
    tracks->end_ns = MAX(track_bounded(timeline->whole.wall_ns), 0);
    for (int source = 0; source < TRACK_SOURCE_COUNT; source++)
        TRY(take_details(db, tracks, source));
    TRY(take_groups(db, tracks));
    VEC_FOREACH (gap, &timeline->gaps)
        take_gap(tracks, gap);
    VEC_FOREACH (span, &sampled->throttles)
        hand_over(tracks, device_event(tracks, TRACK_OF_THROTTLES, "throttling", span, 0));
    VEC_FOREACH (span, &sampled->gaps)
        hand_over(tracks, device_event(tracks, TRACK_OF_UNSAMPLED, "idle", span, 0));
    return event_types_finish(db, &tracks->types);
}

void tracks_clear(struct tracks *tracks) {
    event_types_clear(&tracks->types);
}
