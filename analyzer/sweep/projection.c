#include "analyzer/sweep/projection.h"

#include "analyzer/amount.h"
#include "analyzer/heap.h"
#include "analyzer/ranges.h"
#include "analyzer/sweep/held.h"

struct open_range {
    struct open_range *next; /* Of the same path, on another thread. */
    int64_t id, thread, path, start_ns, end_ns;
    int64_t gpu_start_ns, gpu_end_ns;
    /* Of its work, what ran while the process was held, and the part of that before its end. */
    int64_t held_work_ns, held_early_work_ns;
    bool waits;      /* For the GPU. */
    bool has_helper; /* Another thread launches for it. */
};

struct path_times {
    int64_t gpu_span_ns, held_ns;
};

struct projection {
    sqlite3 *db;
    const struct actors *actors;
    struct held *held[HELD_KIND_COUNT];
    struct open_range **open; /* By path, the latest first. */
    struct path_times *times; /* By path. */
    heap ends;
    struct query insert;
};

struct error *projection_create(sqlite3 *db, const struct actors *actors, struct projection **out) {
    struct projection *projection = *out = NEW(struct projection, 1);
    *projection = (struct projection){
        .db = db,
        .actors = actors,
        .open = NEW(struct open_range *, actors->path_count),
        .times = NEW(struct path_times, actors->path_count),
        .insert = query_prepare(db, "INSERT INTO range_projections VALUES (?, ?, ?)", DB_VALUES()),
    };
    for (enum held_kind kind = 0; kind < HELD_KIND_COUNT; kind++)
        TRY(held_load(db, kind, &projection->held[kind]));
    return NULL;
}

void projection_destroy(struct projection *projection) {
    if (!projection)
        return;
    VEC_FOREACH (entry, &projection->ends)
        free(entry->item);
    VEC_FREE(&projection->ends);
    query_release(&projection->insert);
    for (enum held_kind kind = 0; kind < HELD_KIND_COUNT; kind++)
        held_destroy(projection->held[kind]);
    free(projection->open);
    free(projection->times);
    free(projection);
}

static int64_t held_during(const struct projection *projection, enum held_kind kind, int64_t thread,
                           int64_t start_ns, int64_t end_ns) {
    int64_t owner = kind == HELD_THREAD ? thread : projection->actors->thread_processes[thread];
    return held_ns(projection->held[kind], owner, start_ns, end_ns);
}

/* Less the time in which the GPU waited for gpuprof. */
static int64_t own_span_ns(const struct projection *projection, const struct open_range *range) {
    int64_t held = held_during(projection, HELD_PROCESS, range->thread, range->gpu_start_ns,
                               range->gpu_end_ns);
    return range->gpu_end_ns - range->gpu_start_ns - most(held - range->held_work_ns, 0);
}

/* The GPU catches up while the host is held. A range that waits would have spent that time too. */
static int64_t host_held_ns(const struct projection *projection, const struct open_range *range) {
    int64_t thread = range->thread, start_ns = range->start_ns, end_ns = range->end_ns;
    int64_t held = range->has_helper
                       ? held_during(projection, HELD_PROCESS, thread, start_ns, end_ns)
                       : held_during(projection, HELD_THREAD, thread, start_ns, end_ns) +
                             held_during(projection, HELD_WINDOW, thread, start_ns, end_ns);
    return amount(least(held, end_ns - start_ns) - (range->waits ? range->held_early_work_ns : 0));
}

static void close_before(struct projection *projection, int64_t time_ns) {
    while (heap_lowest_key(&projection->ends) < time_ns) {
        AUTO_FREE struct open_range *range = heap_pop(&projection->ends).item;
        struct open_range **link = &projection->open[range->path];
        while (*link != range)
            link = &(*link)->next;
        *link = range->next;
        struct path_times *times = &projection->times[range->path];
        amount_add(&times->held_ns, host_held_ns(projection, range));
        if (range->gpu_start_ns > range->gpu_end_ns)
            continue;
        amount_add(&times->gpu_span_ns, own_span_ns(projection, range));
        QUERY_RUN(&projection->insert, DB_INT(range->id), DB_INT(range->gpu_start_ns),
                  DB_INT(range->gpu_end_ns));
    }
}

void projection_add_range(struct projection *projection, const struct event_row *row) {
    close_before(projection, row->start_ns);
    int64_t path = actor_index(row->origin, projection->actors->path_count);
    struct open_range *range = NEW(struct open_range, 1);
    *range =
        (struct open_range){.next = projection->open[path],
                            .id = row->id,
                            .thread = actor_index(row->owner, projection->actors->thread_count),
                            .path = path,
                            .start_ns = row->start_ns,
                            .end_ns = row->end_ns,
                            .gpu_start_ns = AMOUNT_MAX};
    projection->open[path] = range;
    heap_push(&projection->ends, (struct heap_entry){row->end_ns, range});
}

/* A range of the calling thread, or else of its process: one thread may work for another. */
static struct open_range *find_open(const struct projection *projection, int64_t path,
                                    const struct origin *origin) {
    struct open_range *found = NULL;
    for (struct open_range *range = projection->open[path]; range; range = range->next) {
        if (range->thread == origin->thread)
            return range;
        if (!found && projection->actors->thread_processes[range->thread] == origin->process)
            found = range;
    }
    return found;
}

/* Visits the instances that were open around a call, innermost first. */
#define AROUND_FOREACH(range, projection, origin)                                           \
    for (int64_t path = (origin)->range_path, depth = 0; path && depth < RANGE_DEPTH_LIMIT; \
         path = (projection)->actors->path_parents[path], depth++)                          \
        for (struct open_range *range = find_open(projection, path, origin); range; range = NULL)

void projection_add_call(struct projection *projection, const struct event_row *work) {
    const struct origin *origin = actors_origin(projection->actors, work->origin);
    close_before(projection, work->work.call_start_ns);
    if (!origin->range_path)
        return;
    int64_t held =
        held_during(projection, HELD_PROCESS, origin->thread, work->start_ns, work->end_ns);
    AROUND_FOREACH (range, projection, origin) {
        range->gpu_start_ns = least(range->gpu_start_ns, work->start_ns);
        range->gpu_end_ns = most(range->gpu_end_ns, work->end_ns);
        range->has_helper |= range->thread != origin->thread;
        if (!held)
            continue;
        amount_add(&range->held_work_ns, held);
        amount_add(&range->held_early_work_ns,
                   held_during(projection, HELD_PROCESS, origin->thread, work->start_ns,
                               least(work->end_ns, range->end_ns)));
    }
}

void projection_add_wait(struct projection *projection, int64_t origin_id, int64_t start_ns) {
    const struct origin *origin = actors_origin(projection->actors, origin_id);
    close_before(projection, start_ns);
    AROUND_FOREACH (range, projection, origin)
        range->waits = true;
}

static const char fill_range_work[] =
    "WITH work(origin_id, launches, kernel_ns, copies, copy_bytes, copy_ns, memsets, memset_ns,"
    "          calls, graph_blocks) AS ("
    "  SELECT origin_id, launches, total_ns, 0, 0, 0, 0, 0, 0, 0 FROM launch_totals"
    "  UNION ALL"
    "  SELECT origin_id, 0, 0, transfers, bytes, total_ns, 0, 0, 0, 0 FROM transfer_totals"
    "  WHERE direction IS NOT NULL"
    "  UNION ALL"
    "  SELECT origin_id, 0, 0, 0, 0, 0, transfers, total_ns, 0, 0 FROM transfer_totals"
    "  WHERE direction IS NULL"
    "  UNION ALL"
    "  SELECT origin_id, 0, 0, 0, 0, 0, 0, 0, calls, 0 FROM call_totals"
    "  UNION ALL"
    "  SELECT origin_id, 0, 0, 0, 0, 0, 0, 0, 0, count(*) FROM memory_blocks WHERE origin_id IN"
    "   (SELECT id FROM origins WHERE api_class = 'graph_launch') GROUP BY origin_id)"
    " INSERT INTO range_work"
    " SELECT range_path_id, NULL, total(launches), nullif(total(kernel_ns), 0), total(copies),"
    "  total(copy_bytes), nullif(total(copy_ns), 0), total(memsets), nullif(total(memset_ns), 0),"
    "  total(calls * (api_class = 'sync')), total(calls * (api_class = 'alloc') + graph_blocks),"
    "  NULL"
    " FROM work JOIN origins ON origins.id = origin_id"
    " WHERE typeof(range_path_id) = 'integer' GROUP BY range_path_id";

struct error *projection_store(struct projection *projection) {
    close_before(projection, INT64_MAX);
    TRY(query_finish(&projection->insert));
    TRY(db_execute(projection->db, fill_range_work));
    QUERY(update, projection->db,
          "INSERT INTO range_work(path_id, gpu_span_ns, held_ns) VALUES (?1, nullif(?2, 0), ?3)"
          " ON CONFLICT DO UPDATE SET gpu_span_ns = nullif(?2, 0), held_ns = ?3");
    for (int64_t path = 1; path < projection->actors->path_count; path++) {
        const struct path_times *times = &projection->times[path];
        if (times->gpu_span_ns || times->held_ns)
            QUERY_RUN(&update, DB_INT(path), DB_INT(times->gpu_span_ns), DB_INT(times->held_ns));
    }
    return query_finish(&update);
}
