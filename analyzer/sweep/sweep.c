#include "analyzer/sweep/sweep.h"

#include "analyzer/amount.h"
#include "analyzer/sweep/faults.h"
#include "analyzer/sweep/lane.h"
#include "analyzer/sweep/projection.h"

/* A launch call takes microseconds unless the queue is full, and then the GPU is not idle. */
#define SLOW_LAUNCH_NS 100000

typedef VEC(struct lane *) lane_list;

struct sweep {
    struct actors actors;
    struct blame *blame;
    struct projection *projection; /* NULL without ranges. */
    struct faults *faults;         /* NULL without unified events. */
    struct lane *devices;          /* By id. */
    lane_list used;                /* The devices that have streams. */
    /* With one device in use it would be that one's lane over again, and is left alone. */
    struct lane whole;
    lane_list *process_lanes; /* By process: all that its calls hold up. 0 is every process. */
    bool *launched_shapes;    /* By id. */
    int64_t wall_ns;
    bool has_losses;
};

static void sweep_clear(struct sweep *sweep) {
    for (int64_t id = 0; sweep->process_lanes && id < sweep->actors.process_count; id++)
        VEC_FREE(&sweep->process_lanes[id]);
    free(sweep->process_lanes);
    VEC_FREE(&sweep->used);
    for (int64_t id = 0; sweep->devices && id < sweep->actors.device_count; id++)
        lane_clear(&sweep->devices[id]);
    lane_clear(&sweep->whole);
    free(sweep->devices);
    free(sweep->launched_shapes);
    faults_destroy(sweep->faults);
    projection_destroy(sweep->projection);
    blame_destroy(sweep->blame);
    actors_clear(&sweep->actors);
}

static void list_once(lane_list *list, struct lane *lane) {
    VEC_FOREACH (listed, list)
        if (*listed == lane)
            return;
    *VEC_ADD(list) = lane;
}

static bool has_own_whole(const struct sweep *sweep) {
    return sweep->used.count != 1;
}

static void create_lanes(struct sweep *sweep) {
    const struct actors *actors = &sweep->actors;
    sweep->blame = blame_create(actors->origin_count);
    sweep->whole.split.device = ANY_DEVICE;
    sweep->devices = NEW(struct lane, actors->device_count);
    for (int64_t id = 0; id < actors->device_count; id++)
        sweep->devices[id] = (struct lane){.split.device = id, .blame = sweep->blame};
    sweep->process_lanes = NEW(lane_list, actors->process_count);
    for (int64_t id = 1; id < actors->stream_count; id++) {
        struct lane *lane = &sweep->devices[actors->streams[id].device];
        list_once(&sweep->used, lane);
        list_once(&sweep->process_lanes[0], lane);
        list_once(&sweep->process_lanes[actors->streams[id].process], lane);
    }
    for (int64_t id = 0; id < actors->process_count; id++) {
        if (has_own_whole(sweep))
            list_once(&sweep->process_lanes[id], &sweep->whole);
    }
}

static const lane_list *lanes_of(const struct sweep *sweep, int64_t process) {
    return &sweep->process_lanes[actor_index(process, sweep->actors.process_count)];
}

static void add_activity(struct sweep *sweep, int64_t process, enum activity activity,
                         const struct event_row *row, int64_t origin) {
    VEC_FOREACH (lane, lanes_of(sweep, process))
        lane_add_activity(*lane, activity, row->start_ns, row->end_ns, origin);
}

static void add_call(struct sweep *sweep, const struct event_row *row) {
    static const enum activity activities[API_CLASS_COUNT] = {
        [API_LAUNCH] = ACTIVITY_LAUNCH,      [API_GRAPH_LAUNCH] = ACTIVITY_LAUNCH,
        [API_COPY] = ACTIVITY_LAUNCH,        [API_MEMSET] = ACTIVITY_LAUNCH,
        [API_PREFETCH] = ACTIVITY_MIGRATION, [API_ALLOC] = ACTIVITY_ALLOC,
        [API_FREE] = ACTIVITY_ALLOC,         [API_SYNC] = ACTIVITY_WAIT,
        [API_MODULE] = ACTIVITY_MODULE,      [API_CONTEXT] = ACTIVITY_MODULE,
    };
    const struct origin *origin = actors_origin(&sweep->actors, row->origin);
    /* Work that has its times holds its call, so these have none. */
    if (sweep->has_losses && activities[origin->api_class] == ACTIVITY_LAUNCH &&
        origin->api_class != API_GRAPH_LAUNCH)
        VEC_FOREACH (lane, lanes_of(sweep, origin->process))
            lane_add_lost_work(*lane, row->start_ns);
    if (sweep->projection && origin->api_class == API_SYNC)
        projection_add_wait(sweep->projection, row->origin, row->start_ns);
    add_activity(sweep, origin->process, activities[origin->api_class], row, row->origin);
}

/* A process notes the time outside its window only when that opens and when it ends in order. So it
 * recorded between those spans, and after the last unless its window was over. A timed window is
 * the run's, so it was open from the first process that worked in it to each of the others. */
static const char select_windows[] =
    "WITH closed AS MATERIALIZED (SELECT * FROM spans WHERE kind = ?1),"
    " windows AS (SELECT process_id, c.start_ns + duration_ns AS open_ns,"
    "   coalesce(lead(c.start_ns) OVER own, iif(ending = ?2, 0, end_ns)) AS close_ns,"
    "   row_number() OVER own = 1 AND process_id IN (SELECT process_id FROM streams)"
    "    AND NOT EXISTS (SELECT 1 FROM capture WHERE key = 'merged_runs'"
    "     OR (key = 'window' AND instr(value, '--profiler-api'))) AS is_timed"
    "  FROM closed c JOIN processes p ON p.id = process_id"
    "  WINDOW own AS (PARTITION BY process_id ORDER BY c.start_ns, c.id))"
    " SELECT process_id, iif(is_timed, min(open_ns) OVER (PARTITION BY is_timed), open_ns), "
    "close_ns"
    " FROM windows UNION ALL SELECT id, start_ns, end_ns FROM processes"
    " WHERE EXISTS (SELECT 1 FROM closed) AND id IN (SELECT process_id FROM streams)"
    "  AND id NOT IN (SELECT process_id FROM closed)"
    " ORDER BY 2";

static struct error *add_windows(struct sweep *sweep, sqlite3 *db) {
    QUERY(rows, db, select_windows, DB_TEXT(span_kind_words[SPAN_NOT_RECORDING]),
          DB_TEXT(ending_words[ENDING_WINDOW]));
    while (query_next(&rows))
        VEC_FOREACH (lane, lanes_of(sweep, query_int(&rows, 0)))
            lane_add_window(*lane, query_amount(&rows, 1),
                            amount(query_int_or(&rows, 2, AMOUNT_MAX)));
    return query_finish(&rows);
}

static void add_span(struct sweep *sweep, const struct event_row *row) {
    if (row->span_kind != SPAN_NOT_RECORDING)
        add_activity(sweep, row->owner,
                     row->span_kind == SPAN_MODULE_LOAD ? ACTIVITY_MODULE : ACTIVITY_PROFILER, row,
                     0);
}

static void add_unified(struct sweep *sweep, const struct event_row *row) {
    int64_t end_ns = faults_add_event(sweep->faults, row);
    if (row->unified.event != UNIFIED_MIGRATION && row->unified.event != UNIFIED_CPU_FAULT)
        return;
    VEC_FOREACH (lane, lanes_of(sweep, row->owner)) {
        /* Before the first GPU work the host only touches new pages, which is part of start-up. */
        if (row->unified.event == UNIFIED_MIGRATION || (*lane)->has_worked)
            lane_add_activity(*lane, ACTIVITY_MIGRATION, row->start_ns, end_ns, 0);
        if (row->unified.direction == DIRECTION_DTOH)
            (*lane)->guarded_origin = READ_BY_FAULT;
    }
}

/* A copy to or from the host blocks if its call outlasts it. Pageable memory goes through a staging
 * buffer, so that call may return a little before the copy ends. */
static bool blocks(const struct event_row *row) {
    return (row->work.direction == DIRECTION_HTOD || row->work.direction == DIRECTION_DTOH) &&
           row->work.call_end_ns >= (row->work.pageable ? row->start_ns : row->end_ns);
}

/* A kernel's code is loaded inside its first launch, and CUPTI does not always say so. */
static bool loads_code(struct sweep *sweep, const struct event_row *row) {
    int64_t shape = actor_index(row->work.shape_id, sweep->actors.shape_count);
    bool is_first = shape && !sweep->launched_shapes[shape];
    sweep->launched_shapes[shape] = true;
    return is_first && row->work.call_end_ns - row->work.call_start_ns > SLOW_LAUNCH_NS;
}

static void add_work_call(struct sweep *sweep, struct lane *const *lanes,
                          const struct event_row *row) {
    if (sweep->projection)
        projection_add_call(sweep->projection, row);
    if (row->work.call_end_ns == NO_TIME)
        return;
    enum activity activity = loads_code(sweep, row) ? ACTIVITY_MODULE
                             : blocks(row)          ? ACTIVITY_WAIT
                                                    : ACTIVITY_LAUNCH;
    if (sweep->projection && activity == ACTIVITY_WAIT)
        projection_add_wait(sweep->projection, row->origin, row->work.call_start_ns);
    for (; *lanes; lanes++)
        lane_add_activity(*lanes, activity, row->work.call_start_ns,
                          most(row->work.call_end_ns, row->start_ns), row->origin);
}

static void add_work(struct sweep *sweep, const struct event *event) {
    const struct event_row *row = event->row;
    struct lane *const lanes[] = {
        &sweep->devices[actors_stream(&sweep->actors, row->owner)->device],
        has_own_whole(sweep) ? &sweep->whole : NULL, NULL};
    if (event->is_call) {
        add_work_call(sweep, lanes, row);
        return;
    }
    for (struct lane *const *lane = lanes; *lane; lane++)
        lane_add_work(*lane, event, actors_origin(&sweep->actors, row->origin)->interpreted);
    if (event->source == TRACK_LAUNCHES && sweep->faults)
        faults_add_kernel(sweep->faults, row);
}

static void add_event(struct sweep *sweep, const struct event *event) {
    sweep->wall_ns = most(sweep->wall_ns, event->row->end_ns);
    switch (event->source) {
    case TRACK_CALLS:
        add_call(sweep, event->row);
        break;
    case TRACK_RANGES:
        projection_add_range(sweep->projection, event->row);
        break;
    case TRACK_SPANS:
        add_span(sweep, event->row);
        break;
    case TRACK_UNIFIED:
        add_unified(sweep, event->row);
        break;
    default:
        add_work(sweep, event);
    }
}

static void store_split(struct query *insert, const struct time_split *split, int64_t device) {
    for (int part = 0; part < TIME_PART_COUNT; part++)
        if (part != TIME_IDLE)
            QUERY_RUN(insert, DB_INT(device), DB_TEXT(time_part_keys[part]), DB_TEXT(NULL),
                      DB_INT(DB_NULL), DB_INT(split->part_ns[part]));
    for (int cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        QUERY_RUN(insert, DB_INT(device), DB_TEXT(time_part_keys[TIME_IDLE]),
                  DB_TEXT(idle_cause_keys[cause]), DB_INT(split->idle_gaps[cause]),
                  DB_INT(split->idle_ns[cause]));
}

static struct error *store_lanes(struct sweep *sweep, sqlite3 *db) {
    QUERY(insert, db, "INSERT INTO time_parts VALUES (?, ?, ?, ?, ?)");
    VEC_FOREACH (lane, &sweep->used) {
        lane_finish(*lane, sweep->wall_ns);
        store_split(&insert, &(*lane)->split, (*lane)->split.device);
    }
    lane_finish(&sweep->whole, sweep->wall_ns);
    store_split(&insert, has_own_whole(sweep) ? &sweep->whole.split : &sweep->used.items[0]->split,
                DB_NULL);
    TRY(query_finish(&insert));
    return blame_store(sweep->blame, db);
}

static struct error *prepare(struct sweep *sweep, sqlite3 *db) {
    TRY(db_execute(db, "DELETE FROM time_parts; DELETE FROM idle_gaps; DELETE FROM idle_totals;"
                       "DELETE FROM origin_times; DELETE FROM range_projections;"
                       "DELETE FROM range_work; DELETE FROM unified_traffic;"
                       "DELETE FROM unified_touchers"));
    TRY(actors_load(db, &sweep->actors));
    create_lanes(sweep);
    TRY(add_windows(sweep, db));
    sweep->launched_shapes = NEW(bool, sweep->actors.shape_count);
    QUERY(facts, db,
          "SELECT (SELECT value FROM capture WHERE key = 'wall_ns'),"
          " EXISTS (SELECT 1 FROM range_spans) OR EXISTS (SELECT 1 FROM range_paths),"
          " EXISTS (SELECT 1 FROM unified_events),"
          " (SELECT value FROM capture WHERE key = 'lost_records')");
    if (query_next(&facts)) {
        sweep->wall_ns = query_amount(&facts, 0);
        sweep->has_losses = query_int(&facts, 3) > 0;
        if (query_int(&facts, 1))
            TRY(projection_create(db, &sweep->actors, &sweep->projection));
        if (query_int(&facts, 2))
            sweep->faults = faults_create(db, &sweep->actors);
    }
    return query_finish(&facts);
}

struct error *sweep_derive(sqlite3 *db) {
    CLEANUP(sweep_clear) struct sweep sweep = {0};
    TRY(prepare(&sweep, db));
    CLEANUP(track_groups_destroy_at) struct track_groups *tracks = NULL;
    TRY(track_groups_create(db, &tracks));
    CLEANUP(events_destroy_at)
    struct events *events =
        events_create(db, (struct event_choice){EVERY_SOURCE, sweep.projection, tracks});
    for (struct event event; events_next(events, &event);)
        add_event(&sweep, &event);
    TRY(events_finish(events));

    TRY(store_lanes(&sweep, db));
    if (sweep.projection)
        TRY(projection_store(sweep.projection));
    if (sweep.faults)
        TRY(faults_store(sweep.faults));
    return track_groups_store(tracks);
}
