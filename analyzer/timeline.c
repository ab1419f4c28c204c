#include "analyzer/timeline.h"

#include "analyzer/amount.h"

#define KEY(id, key, label) key,
#define LABEL(id, key, label) label,
const char *const time_part_keys[TIME_PART_COUNT] = {TIME_PARTS(KEY)};
const char *const time_part_labels[TIME_PART_COUNT] = {TIME_PARTS(LABEL)};
const char *const idle_cause_keys[IDLE_CAUSE_COUNT] = {IDLE_CAUSES(KEY)};
const char *const idle_cause_labels[IDLE_CAUSE_COUNT] = {IDLE_CAUSES(LABEL)};

#define SELECT_PARTS "SELECT part, cause, gaps, total_ns, device FROM time_parts"

static void add_part(struct time_split *split, const struct query *row) {
    int part = query_word(row, 0, time_part_keys, TIME_PART_COUNT);
    int cause = query_word(row, 1, idle_cause_keys, IDLE_CAUSE_COUNT);
    int64_t ns = query_amount(row, 3);
    if (part < 0)
        return;
    amount_add(&split->part_ns[part], ns);
    amount_add(&split->wall_ns, ns);
    if (part == TIME_KERNELS || part == TIME_COPIES || part == TIME_OVERLAP)
        amount_add(&split->busy_ns, ns);
    if (cause >= 0) {
        amount_add(&split->idle_ns[cause], ns);
        amount_add(&split->idle_gaps[cause], query_amount(row, 2));
    }
}

struct error *time_split_load(sqlite3 *db, struct time_split *whole) {
    *whole = (struct time_split){.device = ANY_DEVICE};
    QUERY(rows, db, SELECT_PARTS " WHERE device IS NULL");
    while (query_next(&rows))
        add_part(whole, &rows);
    return query_finish(&rows);
}

int64_t time_split_own_ns(const struct time_split *split) {
    return amount(split->wall_ns - split->part_ns[TIME_PROFILER] -
                  split->part_ns[TIME_NOT_RECORDING]);
}

static struct error *load_devices(sqlite3 *db, struct timeline *timeline) {
    struct time_split *split = NULL;
    QUERY(rows, db, SELECT_PARTS " WHERE device IS NOT NULL ORDER BY device");
    while (query_next(&rows)) {
        int device = (int)query_int(&rows, 4);
        if (!split || split->device != device) {
            split = VEC_ADD(&timeline->devices);
            split->device = device;
        }
        add_part(split, &rows);
    }
    return query_finish(&rows);
}

static struct error *load_gaps(sqlite3 *db, struct timeline *timeline) {
    VEC_FOREACH (split, &timeline->devices)
        for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
            amount_add(&timeline->gap_count, split->idle_gaps[cause]);
    QUERY(rows, db,
          "SELECT g.device, g.cause, g.start_ns, g.duration_ns, g.idle_ns, o.stack_id, k.site"
          " FROM idle_gaps g"
          " LEFT JOIN origins o ON o.id = g.origin_id LEFT JOIN stacks k ON k.id = o.stack_id"
          " ORDER BY g.idle_ns DESC, g.start_ns LIMIT ?",
          DB_INT(TIMELINE_GAPS));
    while (query_next(&rows))
        *VEC_ADD(&timeline->gaps) = (struct idle_gap){
            .device = (int)query_int(&rows, 0),
            .cause = most(query_word(&rows, 1, idle_cause_keys, IDLE_CAUSE_COUNT), 0),
            .start_ns = query_amount(&rows, 2),
            .duration_ns = query_amount(&rows, 3),
            .idle_ns = query_amount(&rows, 4),
            .stack_id = query_int(&rows, 5),
            .site = query_copy(&rows, 6),
        };
    return query_finish(&rows);
}

static struct error *load_latencies(sqlite3 *db, struct timeline *timeline) {
    QUERY(rows, db,
          "SELECT s.function_id, f.name, total(t.latency_launches) AS launches,"
          "  total(t.total_latency_ns) / total(t.latency_launches),"
          "  min(t.min_latency_ns), max(t.max_latency_ns)"
          " FROM shape_totals t"
          " JOIN shapes s ON s.id = t.shape_id LEFT JOIN functions f ON f.id = s.function_id"
          " WHERE t.latency_launches > 0"
          " GROUP BY s.function_id ORDER BY total(t.total_ns) DESC");
    while (query_next(&rows))
        *VEC_ADD(&timeline->latencies) = (struct launch_latency){
            .function_id = query_int(&rows, 0),
            .name = text_copy(query_text_or(&rows, 1, "")),
            .launches = query_amount(&rows, 2),
            .mean_ns = query_amount(&rows, 3),
            .min_ns = query_amount(&rows, 4),
            .max_ns = query_amount(&rows, 5),
        };
    return query_finish(&rows);
}

struct error *timeline_load(sqlite3 *db, struct timeline *timeline) {
    TRY(time_split_load(db, &timeline->whole));
    TRY(load_devices(db, timeline));
    TRY(load_gaps(db, timeline));
    return load_latencies(db, timeline);
}

void timeline_clear(struct timeline *timeline) {
    VEC_FOREACH (gap, &timeline->gaps)
        free(gap->site);
    VEC_FOREACH (latency, &timeline->latencies)
        free(latency->name);
    VEC_FREE(&timeline->devices);
    VEC_FREE(&timeline->gaps);
    VEC_FREE(&timeline->latencies);
}
