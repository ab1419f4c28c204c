#include "analyzer/device_tracks.h"
#include "analyzer/memory.h"
#include "analyzer/track_types.h"
#include "reports/export.h"
#include "reports/export/chrome_lanes.h"

/* Ranges with numbered names make a type of nearly every event. Past this many they are forgotten,
 * which keeps memory flat. */
#define MAX_TYPES 30000
#define MAX_COUNTER_POINTS 50000

/* An event type, ready to write. The call's parts are NULL where it is unknown. */
struct prepared {
    struct lane_set *lanes, *call_lanes;
    json_text *description, *call_description;
};

/* What lasts until the types are forgotten. The lists are by id. */
struct batch {
    struct event_types types;
    VEC(struct prepared) prepared;
    VEC(const struct track *) tracks;
    VEC(const struct track_label *) labels;
};

struct exporter {
    sqlite3 *db;
    const struct kernel_set *kernels;
    FILE *out;
    struct query find_site;
    struct chrome_lanes lanes;
    struct batch batch;
    int64_t flows;
};

static void batch_clear(struct batch *batch) {
    VEC_FOREACH (prepared, &batch->prepared) {
        free(prepared->description);
        free(prepared->call_description);
    }
    VEC_FREE(&batch->prepared);
    VEC_FREE(&batch->tracks);
    VEC_FREE(&batch->labels);
    event_types_clear(&batch->types);
    *batch = (struct batch){0};
}

static void exporter_clear(struct exporter *exporter) {
    batch_clear(&exporter->batch);
    chrome_lanes_clear(&exporter->lanes);
    query_release(&exporter->find_site);
}

/* Appends to a list the items that a hash table has gained. */
#define CATCH_UP(list, table)                                                               \
    for (__typeof__(table) item = (list)->count ? (list)->items[(list)->count - 1]->hh.next \
                                                : (table);                                  \
         item; item = item->hh.next)                                                        \
    *VEC_ADD(list) = item

static void prepare_next_type(struct exporter *exporter, const struct event_type *type) {
    struct batch *batch = &exporter->batch;
    CATCH_UP(&batch->tracks, batch->types.catalog.tracks);
    CATCH_UP(&batch->labels, batch->types.catalog.labels);

    QUERY_RESTART(&exporter->find_site, DB_INT(type->stack_id));
    const char *site =
        query_next(&exporter->find_site) ? query_text(&exporter->find_site, 0) : NULL;
    const struct shape *shape = kernel_set_shape(exporter->kernels, type->shape_id);
    const struct track_label *label = batch->labels.items[type->label];
    struct prepared *prepared = VEC_ADD(&batch->prepared);
    prepared->lanes = chrome_lanes_of(&exporter->lanes, batch->tracks.items[type->track]);
    prepared->description =
        chrome_describe(label->name, label->category, site, shape ? shape_label(shape).text : NULL);
    if (type->call_track < 0)
        return;
    label = batch->labels.items[type->call_label];
    prepared->call_lanes = chrome_lanes_of(&exporter->lanes, batch->tracks.items[type->call_track]);
    prepared->call_description = chrome_describe(label->name, label->category, site, NULL);
}

static void write_row(struct exporter *exporter, enum track_source source,
                      const struct track_row *row) {
    const struct event_type *found = event_type_of_row(&exporter->batch.types, source, row);
    if ((size_t)found->id == exporter->batch.prepared.count)
        prepare_next_type(exporter, found);
    const struct prepared *type = &exporter->batch.prepared.items[found->id];
    struct chrome_lane lane =
        lane_set_place(type->lanes, row->start_ns, row->start_ns + row->duration_ns);
    chrome_slice(exporter->out, lane, type->description, row->start_ns, row->duration_ns, row);
    if (!type->call_lanes || row->latency_ns == DB_NULL)
        return;
    int64_t call_start_ns = row->start_ns - row->latency_ns;
    struct chrome_lane caller = lane_set_place(type->call_lanes, call_start_ns, call_start_ns);
    if (row->call_ns >= 0)
        chrome_slice(exporter->out, caller, type->call_description, call_start_ns, row->call_ns,
                     NULL);
    chrome_flow(exporter->out, ++exporter->flows, caller, call_start_ns, lane, row->start_ns);
}

static struct error *write_source(struct exporter *exporter, enum track_source source) {
    TRACK_ROWS(rows, exporter->db, source);
    QUERY_RESTART(&rows, DB_INT(DB_NULL + 1), DB_INT(INT64_MAX));
    for (struct track_row row;
         !ferror_unlocked(exporter->out) && track_rows_next(&rows, source, &row);) {
        if (exporter->batch.prepared.count == MAX_TYPES) {
            TRY(event_types_finish(exporter->db, &exporter->batch.types));
            batch_clear(&exporter->batch);
            event_types_open(exporter->db, exporter->kernels, &exporter->batch.types);
        }
        write_row(exporter, source, &row);
    }
    return query_finish(&rows);
}

static struct error *write_memory(struct exporter *exporter) {
    CLEANUP(memory_clear) struct memory memory = {0};
    TRY(memory_load(exporter->db, &memory));
    TRY(memory_load_usage(exporter->db, &memory));
    VEC_FOREACH (space, &memory.spaces) {
        bool on_device = space->device != HOST_MEMORY;
        int pid = chrome_pid(on_device, space->device);
        AUTO_FREE char *name = on_device
                                   ? text_copy("Memory used")
                                   : text_format("Pinned memory on %s", space->name ?: "host");
        VEC_FOREACH (point, &space->points) {
            chrome_counter(exporter->out, pid, name, "bytes", point->time_ns, point->used_bytes);
            if (space->pool_peak_reserved_bytes)
                chrome_counter(exporter->out, pid, "Memory reserved", "bytes", point->time_ns,
                               point->reserved_bytes);
        }
    }
    return NULL;
}

static void write_device_span(struct exporter *exporter, enum track_kind kind,
                              const struct device_span *span) {
    const struct track *track =
        track_catalog_track(&exporter->batch.types.catalog, kind, span->device);
    AUTO_FREE json_text *description =
        chrome_describe(span->cause ?: track->title, track_kind_keys[kind], NULL, NULL);
    int64_t start_ns = track_bounded(span->start_ns), ns = track_bounded(span->duration_ns);
    struct lane_set *lanes = chrome_lanes_of(&exporter->lanes, track);
    chrome_slice(exporter->out, lane_set_place(lanes, start_ns, start_ns + ns), description,
                 start_ns, ns, NULL);
}

static struct error *write_samples(struct exporter *exporter) {
    CLEANUP(device_tracks_clear) struct device_tracks sampled = {0};
    TRY(device_tracks_load(exporter->db, MAX_COUNTER_POINTS, &sampled));
    VEC_FOREACH (track, &sampled.tracks)
        VEC_FOREACH (point, &track->points)
            chrome_counter(exporter->out, chrome_pid(true, track->device), track->title,
                           track->unit, point->start_ns, point->value);
    VEC_FOREACH (span, &sampled.throttles)
        write_device_span(exporter, TRACK_OF_THROTTLES, span);
    VEC_FOREACH (span, &sampled.gaps)
        write_device_span(exporter, TRACK_OF_UNSAMPLED, span);
    return NULL;
}

static void name_processes(struct exporter *exporter) {
    VEC_FOREACH (process, &exporter->batch.types.catalog.processes)
        chrome_name_process(exporter->out, chrome_pid(false, process->id),
                            process->name ?: "Process");
    VEC_FOREACH (device, &exporter->kernels->capture->devices) {
        AUTO_FREE char *name =
            text_format("GPU %s: %s", FORMATTED(UNIT_ID, device->id), device->name);
        chrome_name_process(exporter->out, chrome_pid(true, device->id), name);
    }
}

struct error *export_chrome(sqlite3 *db, const struct kernel_set *kernels, FILE *out) {
    CLEANUP(exporter_clear) struct exporter exporter = {db, kernels, out, .lanes = {out}};
    exporter.find_site = query_prepare(db, "SELECT site FROM stacks WHERE id = ?", DB_VALUES());
    event_types_open(db, kernels, &exporter.batch.types);
    chrome_begin(out);
    /* Calls come first, so that each flow follows the call from which it starts. */
    TRY(write_source(&exporter, TRACK_CALLS));
    for (int source = 0; source < TRACK_SOURCE_COUNT; source++)
        if (source != TRACK_CALLS)
            TRY(write_source(&exporter, source));
    TRY(write_memory(&exporter));
    TRY(write_samples(&exporter));
    TRY(event_types_finish(db, &exporter.batch.types));
    name_processes(&exporter);
    const struct capture *capture = kernels->capture;
    chrome_end(out, capture->command,
               capture->complete ? NULL : capture->incomplete_reason ?: "no reason is known");
    return query_finish(&exporter.find_site);
}
