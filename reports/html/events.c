#include "reports/html/events.h"

#include <sys/param.h>

#include "analyzer/tracks.h"

/* For each sampled track. */
#define SERIES_POINTS 8192

enum { CALL_APART = -1, CALL_UNKNOWN = -2 };

static void add_event(void *context, const struct track_event *event) {
    struct event_columns *columns = context;
    bool linked = event->call_start_ns != DB_NULL;
    int64_t call_start_ns = linked ? event->call_start_ns : columns->call_end_ns;
    int64_t call_ns = linked ? MAX(event->call_ns, CALL_APART) : CALL_UNKNOWN;
    number_column_add(&columns->events.type, event->type);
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

static void put_catalog(json_t *object, const struct track_catalog *catalog) {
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
    /* A program may give every range a name of its own, so labels are plain lists. */
    json_t *names = put_array(object, "label_names");
    json_t *categories = put_array(object, "label_categories");
    json_t *grouped = put_array(object, "grouped_labels");
    json_t *functions = put_object(object, "label_functions");
    for (const struct track_label *label = catalog->labels; label; label = label->hh.next) {
        APPEND(names, label->name);
        APPEND(categories, label->category);
        if (label->grouped)
            APPEND(grouped, label->id);
        if (label->function_id)
            PUT(functions, FORMATTED(UNIT_ID, label->id), label->function_id);
    }
    json_t *processes = put_array(object, "processes");
    VEC_FOREACH (process, &catalog->processes) {
        json_t *entry = append_object(processes);
        PUT_MEMBER(entry, process, id);
        PUT_MEMBER(entry, process, name);
    }
}

/* A value holds from its time to the next, in tenths of its unit. Null was not measured. */
static void put_sampled(json_t *object, const struct device_track *track) {
    PUT_MEMBER(object, track, device);
    PUT_MEMBER(object, track, title);
    PUT_MEMBER(object, track, unit);
    PUT_MEMBER(object, track, help);
    PUT_MEMBER(object, track, highest);
    json_t *times = put_array(object, "times"), *values = put_array(object, "values");
    for (size_t i = 0; i < track->points.count; i++) {
        const struct track_point *point = &track->points.items[i];
        double end_ns = (double)point->start_ns + (double)point->duration_ns;
        APPEND(times, point->start_ns);
        APPEND(values, round(point->value * 10));
        if (i + 1 == track->points.count || (double)point[1].start_ns > end_ns) {
            APPEND(times, end_ns);
            APPEND(values, json_null());
        }
    }
}

struct error *put_timeline(json_t *page, const struct report *report,
                           const struct timeline *timeline, struct event_columns *columns) {
    CLEANUP(device_tracks_clear) struct device_tracks sampled = {0};
    TRY(device_tracks_load(report->db, SERIES_POINTS, &sampled));
    CLEANUP(tracks_clear) struct tracks tracks = {.take = add_event, .context = columns};
    TRY(tracks_load(report->db, report->kernels, timeline, &sampled, &tracks));
    for (const struct event_type *type = tracks.types.all; type; type = type->hh.next) {
#define X(name) number_column_add(&columns->types.name, type->name);
        TYPE_COLUMNS(X)
#undef X
    }

    json_t *object = put_object(page, "timeline");
    PUT_MEMBER(object, &tracks, start_ns);
    PUT_MEMBER(object, &tracks, end_ns);
    PUT(object, "events", columns->rows);
    PUT(object, "types", HASH_COUNT(tracks.types.all));
    put_catalog(object, &tracks.types.catalog);
    json_t *series = put_array(object, "sampled");
    VEC_FOREACH (track, &sampled.tracks)
        put_sampled(append_object(series), track);
    json_t *reductions = put_array(object, "reductions");
    for (int source = 0; source < TRACK_SOURCE_COUNT; source++) {
        if (!tracks.reduced[source].grouped)
            continue;
        json_t *reduction = append_object(reductions);
        PUT(reduction, "table", track_source_tables[source]);
        PUT_MEMBER(reduction, &tracks.reduced[source], grouped);
        PUT_MEMBER(reduction, &tracks.reduced[source], detailed);
    }
    return NULL;
}

void event_columns_write(const struct event_columns *columns, FILE *out) {
#define X(name, packing) payload_write_column("events." #name, &columns->events.name, packing, out);
    EVENT_COLUMNS(X)
#undef X
#define X(name) payload_write_column("types." #name, &columns->types.name, PACK_REPEATS, out);
    TYPE_COLUMNS(X)
#undef X
}

void event_columns_clear(struct event_columns *columns) {
#define X(name, packing) free(columns->events.name.bytes);
    EVENT_COLUMNS(X)
#undef X
#define X(name) free(columns->types.name.bytes);
    TYPE_COLUMNS(X)
#undef X
}
