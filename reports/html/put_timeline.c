/* The timeline: its tracks and labels as JSON, and its events as columns, which
 * page/timeline/events.js reads. */
#include <sys/param.h>

#include "analyzer/tracks.h"
#include "reports/html/parts.h"

/* X(name, packing). Times are differences from where the event or call before ended. */
#define EVENT_COLUMNS(X)                                                                    \
    X(type, PACK_REPEATS)                                                                   \
    X(start, PACK_NOISE)                                                                    \
    X(duration, PACK_NOISE)                                                                 \
    X(call_start, PACK_NOISE)                                                               \
    X(call, PACK_NOISE) /* Its duration; -1 if it is an event of its own, -2 if unknown. */ \
    X(gaps, PACK_NOISE) /* The part of a group's duration that is not busy. */              \
    X(count, PACK_NOISE)                                                                    \
    X(bytes, PACK_REPEATS)                                                                  \
    X(address, PACK_NOISE) /* A difference from the one before. */

/* Members of `struct event_type`. */
#define TYPE_COLUMNS(X) \
    X(track) X(label) X(call_track) X(call_label) X(range_label) X(stack_id) X(shape_id)

struct event_columns {
#define X(name, ...) struct number_column name;
    struct {
        EVENT_COLUMNS(X)
    } events;
    struct {
        TYPE_COLUMNS(X)
    } types;
#undef X
    int64_t rows, type_rows;
    int64_t end_ns, call_end_ns, address;
};

/* For each sampled track. */
#define SERIES_POINTS 8192
/* A value goes as so many parts of its track's highest, since whole numbers are quick to write. */
#define SERIES_STEPS 10000

enum { CALL_APART = -1, CALL_UNKNOWN = -2 };

static void add_type(struct event_columns *columns, const struct event_type *type) {
#define X(name) number_column_add(&columns->types.name, type->name);
    TYPE_COLUMNS(X)
#undef X
    columns->type_rows++;
}

static void add_event(void *context, const struct track_event *event) {
    struct event_columns *columns = context;
    if (event->type->id == columns->type_rows)
        add_type(columns, event->type);
    bool linked = event->call_start_ns != DB_NULL;
    int64_t call_start_ns = linked ? event->call_start_ns : columns->call_end_ns;
    int64_t call_ns = linked ? MAX(event->call_ns, CALL_APART) : CALL_UNKNOWN;
    number_column_add(&columns->events.type, event->type->id);
    number_column_add(&columns->events.start, event->start_ns - columns->end_ns);
    number_column_add(&columns->events.duration, event->duration_ns);
    number_column_add(&columns->events.call_start, call_start_ns - columns->call_end_ns);
    number_column_add(&columns->events.call, call_ns);
    number_column_add(&columns->events.gaps, event->duration_ns - event->busy_ns);
    number_column_add(&columns->events.count, event->count);
    number_column_add(&columns->events.bytes, event->bytes);
    number_column_add(&columns->events.address, event->address - columns->address);
    columns->rows++;
    columns->end_ns = event->start_ns + event->duration_ns;
    columns->call_end_ns = call_start_ns + MAX(call_ns, 0);
    columns->address = event->address;
}

static void event_columns_write(const struct event_columns *columns, FILE *out) {
#define X(name, packing) payload_write_column("events." #name, &columns->events.name, packing, out);
    EVENT_COLUMNS(X)
#undef X
#define X(name) payload_write_column("types." #name, &columns->types.name, PACK_REPEATS, out);
    TYPE_COLUMNS(X)
#undef X
}

static void event_columns_clear(struct event_columns *columns) {
#define X(name, packing) free(columns->events.name.bytes);
    EVENT_COLUMNS(X)
#undef X
#define X(name) free(columns->types.name.bytes);
    TYPE_COLUMNS(X)
#undef X
}

static void put_catalog(json_t *object, const struct track_catalog *catalog, FILE *out) {
    json_t *tracks = put_array(object, "tracks");
    for (const struct track *track = catalog->tracks; track; track = track->hh.next) {
        json_t *entry = append_object(tracks);
        PUT(entry, "kind", track_kind_keys[track->key.kind]);
        PUT_MEMBER(entry, track, id);
        PUT_MEMBER(entry, track, title);
        PUT_MEMBER(entry, track, owner_name);
        PUT_MEMBER(entry, track, on_device);
        PUT(entry, "group_id", track->group_id == DB_NULL ? NAN : (double)track->group_id);
    }
    json_t *processes = put_array(object, "processes");
    VEC_FOREACH (process, &catalog->processes) {
        json_t *entry = append_object(processes);
        PUT_MEMBER(entry, process, id);
        PUT_MEMBER(entry, process, name);
    }
    LIST_BLOCK(labels, "labels", out);
    for (const struct track_label *label = catalog->labels; label; label = label->hh.next) {
        json_t *entry = list_block_next(labels);
        PUT_MEMBER(entry, label, name);
        PUT_MEMBER(entry, label, category);
        if (label->grouped)
            PUT_MEMBER(entry, label, grouped);
        if (label->function_id)
            PUT_MEMBER(entry, label, function_id);
    }
}

/* A value holds from its time to the next, and null was not measured. */
static void put_sampled(json_t *object, const struct device_track *track) {
    PUT_MEMBER(object, track, device);
    PUT_MEMBER(object, track, title);
    PUT_MEMBER(object, track, unit);
    PUT_MEMBER(object, track, help);
    PUT_MEMBER(object, track, highest);
    PUT(object, "step", track->highest / SERIES_STEPS);
    json_t *times = put_array(object, "times"), *values = put_array(object, "values");
    for (size_t i = 0; i < track->points.count; i++) {
        const struct track_point *point = &track->points.items[i];
        double end_ns = (double)point->start_ns + (double)point->duration_ns;
        APPEND(times, point->start_ns);
        APPEND(values,
               round(track->highest > 0 ? SERIES_STEPS * point->value / track->highest : 0));
        if (i + 1 == track->points.count || (double)point[1].start_ns > end_ns) {
            APPEND(times, end_ns);
            APPEND(values, json_null());
        }
    }
}

struct error *put_timeline(json_t *page, const struct report *report,
                           const struct timeline *timeline, FILE *out) {
    CLEANUP(device_tracks_clear) struct device_tracks sampled = {0};
    TRY(device_tracks_load(report->db, SERIES_POINTS, &sampled));
    CLEANUP(event_columns_clear) struct event_columns columns = {0};
    CLEANUP(tracks_clear) struct tracks tracks = {.take = add_event, .context = &columns};
    TRY(tracks_load(report->db, report->kernels, timeline, &sampled, &tracks));
    event_columns_write(&columns, out);

    json_t *object = put_object(page, "timeline");
    PUT_MEMBER(object, &tracks, start_ns);
    PUT_MEMBER(object, &tracks, end_ns);
    PUT(object, "events", columns.rows);
    PUT(object, "types", columns.type_rows);
    put_catalog(object, &tracks.types.catalog, out);
    json_t *reductions = put_array(object, "reductions");
    for (int source = 0; source < TRACK_SOURCE_COUNT; source++) {
        if (!tracks.reduced[source].grouped)
            continue;
        json_t *reduction = append_object(reductions);
        PUT(reduction, "table", track_source_tables[source]);
        PUT_MEMBER(reduction, &tracks.reduced[source], grouped);
    }
    LIST_BLOCK(series, "sampled", out);
    VEC_FOREACH (track, &sampled.tracks)
        put_sampled(list_block_next(series), track);
    return NULL;
}
