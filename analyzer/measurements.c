#include "analyzer/measurements.h"

#include "analyzer/metric_inputs.h"

/* For one shape. Each is held against each bucket of its histogram. */
enum { MAX_MEASUREMENTS = 4096 };

/* A counted launch runs alone on cold caches, and is often the first, so it tends to be the slower
 * one. The margins are for short kernels, whose time is mostly the fixed cost of a launch. */
static const double SLOWER_RATIO = 1.25, SLOWER_MARGIN_NS = 2000;
static const double FASTER_RATIO = 1.5, FASTER_MARGIN_NS = 4000;

static const double SAME_WORK_TOLERANCE = 0.01;

static bool duration_matches(double measured_ns, double launch_ns) {
    return launch_ns <= SLOWER_RATIO * measured_ns + SLOWER_MARGIN_NS &&
           measured_ns <= FASTER_RATIO * launch_ns + FASTER_MARGIN_NS;
}

bool measurement_is_telling(const struct measurement *measurement) {
    return quantity_known(measurement->metrics[METRIC_ACHIEVED_OCCUPANCY]) ||
           quantity_known(measurement->metrics[METRIC_DRAM_BYTES]);
}

static int by_key(const void *left, const void *right) {
    return strcmp(counter_table[*(const int *)left].key, counter_table[*(const int *)right].key);
}

static void read_counters(struct query *rows, const int sorted[COUNTER_COUNT],
                          struct measurement *measurement) {
    for (int i = 0; i < COUNTER_COUNT; i++)
        measurement->counters[i] = NAN;
    /* Rows and `sorted` are both in the order of their keys. */
    int at = 0;
    while (query_next(rows)) {
        const char *key = query_text_or(rows, 0, "");
        int order = -1;
        while (at < COUNTER_COUNT && (order = strcmp(counter_table[sorted[at]].key, key)) < 0)
            at++;
        double value = query_real(rows, 1);
        if (order != 0 || !isfinite(value) || value < 0)
            continue;
        measurement->counters[sorted[at]] = value;
        if (measurement->method == METHOD_SAMPLED)
            measurement->counter_errors[sorted[at]] = fmax(0, query_real(rows, 2));
    }
}

static int counter_count(const struct measurement *measurement) {
    int count = 0;
    for (int i = 0; i < COUNTER_COUNT; i++)
        count += !isnan(measurement->counters[i]);
    return count;
}

static bool did_same_work(const struct measurement *a, const struct measurement *b) {
    static const enum counter steady[] = {COUNTER_INSTRUCTIONS, COUNTER_THREAD_INSTRUCTIONS,
                                          COUNTER_LOAD_SECTORS, COUNTER_STORE_SECTORS};
    if (a->method != METHOD_EXACT || b->method != METHOD_EXACT ||
        !duration_matches(a->duration_ns, b->duration_ns) ||
        !duration_matches(b->duration_ns, a->duration_ns))
        return false;
    for (size_t i = 0; i < COUNT_OF(steady); i++) {
        double x = a->counters[steady[i]], y = b->counters[steady[i]];
        if (fabs(x - y) > SAME_WORK_TOLERANCE * fmax(x, y))
            return false;
    }
    return true;
}

/* A shape is counted again when its launches drift in duration, often to find the same work. Of
 * two such measurements, the fuller one stands for both. */
static void add_measurement(struct kernel_set *set, struct shape *shape, struct measurement *next) {
    VEC_FOREACH (known, &shape->measurements) {
        if (!did_same_work(*known, next))
            continue;
        bool is_fuller = counter_count(next) > counter_count(*known);
        free(is_fuller ? (*known)->ordinals : next->ordinals);
        if (is_fuller)
            **known = *next;
        free(next);
        return;
    }
    *VEC_ADD(&set->measurements) = *VEC_ADD(&shape->measurements) = next;
}

static struct error *load_rows(sqlite3 *db, struct kernel_set *set) {
    int sorted[COUNTER_COUNT];
    for (int i = 0; i < COUNTER_COUNT; i++)
        sorted[i] = i;
    qsort(sorted, COUNTER_COUNT, sizeof *sorted, by_key);

    QUERY(rows, db,
          "SELECT id, shape_id, launch_id, duration_ns, method, ordinals FROM measurements"
          " ORDER BY id");
    QUERY(counters, db,
          "SELECT counter, value, error FROM counter_values WHERE measurement_id = ?"
          " ORDER BY counter");
    while (query_next(&rows)) {
        struct shape *shape = kernel_set_shape(set, query_int(&rows, 1));
        if (!shape)
            continue;
        if (shape->measurements.count == MAX_MEASUREMENTS)
            return error_create(ERROR_INPUT,
                                "%s is damaged: a kernel shape has over %d measurements",
                                sqlite3_db_filename(db, "main"), MAX_MEASUREMENTS);
        struct measurement *measurement = NEW(struct measurement, 1);
        measurement->id = query_int(&rows, 0);
        measurement->shape = shape;
        measurement->launch_id = query_int_or(&rows, 2, DB_NULL);
        bool sampled = query_word(&rows, 4, method_words, METHOD_COUNT) == METHOD_SAMPLED;
        measurement->method = sampled ? METHOD_SAMPLED : METHOD_EXACT;
        measurement->ordinals = query_copy(&rows, 5);
        QUERY_RESTART(&counters, DB_INT(measurement->id));
        read_counters(&counters, sorted, measurement);
        double duration_ns = query_int(&rows, 3);
        measurement->duration_ns =
            duration_ns > 0 ? duration_ns : measurement->counters[COUNTER_DURATION];
        add_measurement(set, shape, measurement);
    }
    TRY(query_finish(&counters));
    return query_finish(&rows);
}

/* Of the measurements that match, exact ones come before sampled ones, and then the nearest. */
static struct measurement *best_match(const struct shape *shape, double launch_ns) {
    struct measurement *best = NULL;
    VEC_FOREACH (item, &shape->measurements) {
        struct measurement *next = *item;
        if (!duration_matches(next->duration_ns, launch_ns))
            continue;
        bool is_nearer =
            !best || fabs(next->duration_ns - launch_ns) < fabs(best->duration_ns - launch_ns);
        if (best && best->method != next->method ? next->method == METHOD_EXACT : is_nearer)
            best = next;
    }
    return best;
}

static struct error *assign_launches(sqlite3 *db, struct kernel_set *set) {
    QUERY(buckets, db, "SELECT launches, total_ns FROM shape_histogram WHERE shape_id = ?");
    VEC_FOREACH (shape, &set->shapes) {
        if (!(*shape)->measurements.count)
            continue;
        QUERY_RESTART(&buckets, DB_INT((*shape)->id));
        while (query_next(&buckets)) {
            double launches = query_int(&buckets, 0), total_ns = query_int(&buckets, 1);
            struct measurement *measurement = best_match(*shape, ratio(total_ns, launches));
            if (!measurement)
                continue;
            measurement->launches += launches;
            measurement->total_ns += total_ns;
            set->measured_ns += measurement_is_telling(measurement) ? total_ns : 0;
        }
    }
    return query_finish(&buckets);
}

struct error *measurements_load(sqlite3 *db, struct kernel_set *set) {
    TRY(load_rows(db, set));
    VEC_FOREACH (measurement, &set->measurements) {
        metrics_evaluate(*measurement);
        roofline_evaluate(*measurement);
    }
    roofline_gather_ceilings(set);
    return assign_launches(db, set);
}
