#include "analyzer/sampled/counters.h"
#include "analyzer/sampled/runs.h"
#include "analyzer/sampled/sampled.h"
#include "analyzer/sampled/strangers.h"

/* Classes below this share of their shape's time are outliers, such as a cold first launch. */
static const double MIN_SHARE_OF_SHAPE = 0.03;
/* Runs are looked for if kernels with this share of the time are left without values. */
static const double MIN_UNRESOLVED_SHARE = 0.005;
enum { MAX_GROUPS = 200 };

#define UNRESOLVED "the samples cannot tell it apart from its neighbours"
#define UNSAMPLED "no samples were taken while it ran"

struct device_run {
    sqlite3 *db;
    const struct device *device;
    struct evidence evidence;
    struct sampled_counters constants;
};

static void device_run_clear(struct device_run *run) {
    evidence_clear(&run->evidence);
}

static struct error *load_constants(struct device_run *run) {
    QUERY(value, run->db,
          "SELECT max(value) FROM device_constants WHERE device = ? AND counter = ?");
    struct estimate *constants = run->constants.values;
    for (int counter = 0; counter < COUNTER_COUNT; counter++) {
        QUERY_RESTART(&value, DB_INT(run->device->id), DB_TEXT(counter_table[counter].key));
        constants[counter].value = query_next(&value) ? query_real(&value, 0) : NAN;
    }
    constants[COUNTER_FP64_FMA_PEAK].value =
        ratio(constants[COUNTER_FP32_FMA_PEAK].value, (double)run->device->fp32_to_fp64_ratio);
    return query_finish(&value);
}

/* Returns whether any value is more than a property of the launch. */
static bool has_values(const struct sampled_counters *counters) {
    const struct estimate *values = counters->values;
    return !isnan(values[COUNTER_OCCUPANCY].value) || !isnan(values[COUNTER_DRAM_READ].value);
}

static void insert_values(struct query *insert, int64_t owner,
                          const struct sampled_counters *counters) {
    for (int counter = 0; counter < COUNTER_COUNT; counter++) {
        struct estimate estimate = counters->values[counter];
        if (!isnan(estimate.value))
            QUERY_RUN(insert, DB_INT(owner), DB_TEXT(counter_table[counter].key),
                      DB_REAL(estimate.value), DB_REAL(estimate.error));
    }
}

static int by_shape(const void *left, const void *right, void *classes) {
    const struct work_class *all = classes;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return ORDER(all[a].shape_id, all[b].shape_id) ?: ORDER(all[b].total_ns, all[a].total_ns);
}

/* Sets `unresolved` for each class of kernels whose values do not suffice. */
static struct error *store_kernels(struct device_run *run, bool *unresolved) {
    const struct evidence *evidence = &run->evidence;
    AUTO_FREE struct class_estimates *estimates = estimates_create(evidence, CHANNEL_COUNT);
    AUTO_FREE size_t *order = NEW(size_t, evidence->classes.count);
    for (size_t i = 0; i < evidence->classes.count; i++)
        order[i] = i;
    qsort_r(order, evidence->classes.count, sizeof *order, by_shape, evidence->classes.items);

    QUERY(measurement, run->db,
          "INSERT INTO measurements(shape_id, duration_ns, method) VALUES(?, round(?), 'sampled')");
    QUERY(value, run->db,
          "INSERT INTO counter_values(measurement_id, counter, value, error) VALUES(?, ?, ?, ?)");
    QUERY(reason, run->db, "UPDATE shapes SET skip_reason = ?2 WHERE id = ?1 AND skip_reason = ?3");
    const struct work_class *main_class = NULL;
    for (size_t i = 0; i < evidence->classes.count; i++) {
        const struct work_class *class = &evidence->classes.items[order[i]];
        if (!class->shape_id)
            continue;
        struct sampled_counters counters =
            sampled_counters_of(&estimates[order[i]], class_mean_ns(class), run->device);
        unresolved[order[i]] = !sampled_counters_suffice(&counters);
        if (!main_class || main_class->shape_id != class->shape_id) {
            main_class = class;
            QUERY_RUN(&reason, DB_INT(class->shape_id),
                      DB_TEXT(unresolved[order[i]] ? UNRESOLVED : NULL), DB_TEXT(UNSAMPLED));
        }
        if (!has_values(&counters) || class->total_ns < MIN_SHARE_OF_SHAPE * main_class->total_ns)
            continue;
        QUERY_RUN(&measurement, DB_INT(class->shape_id), DB_REAL(class_mean_ns(class)));
        int64_t id = sqlite3_last_insert_rowid(run->db);
        insert_values(&value, id, &counters);
        insert_values(&value, id, &run->constants);
    }
    TRY(query_finish(&measurement));
    TRY(query_finish(&reason));
    return query_finish(&value);
}

static int by_kernel_time(const void *left, const void *right) {
    const struct run *a = left, *b = right;
    return ORDER(b->kernel_ns, a->kernel_ns) ?: ORDER(a->class_index, b->class_index);
}

static struct error *store_groups(struct device_run *run, const bool *unresolved) {
    run_list runs = {0};
    runs_join(&run->evidence, unresolved, &runs);
    VEC_SORT(&runs, by_kernel_time);
    AUTO_FREE struct class_estimates *estimates = estimates_create(&run->evidence, runs.count > 0);
    QUERY(group, run->db,
          "INSERT INTO sampled_groups(device, range_path_id, first_shape_id, last_shape_id,"
          " kernels, passes, duration_ns) VALUES(?, nullif(?, 0), ?, ?, ?, ?, round(?))");
    QUERY(value, run->db, "INSERT INTO sampled_group_values VALUES(?, ?, ?, ?)");
    for (size_t i = 0; i < runs.count && i < MAX_GROUPS; i++) {
        const struct run *item = &runs.items[i];
        double passes = run->evidence.classes.items[item->class_index].count;
        struct sampled_counters counters = sampled_counters_of(
            &estimates[item->class_index], item->kernel_ns / passes, run->device);
        if (!has_values(&counters))
            continue;
        QUERY_RUN(&group, DB_INT(run->device->id), DB_INT(item->range_path),
                  DB_INT(item->first_shape_id), DB_INT(item->last_shape_id), DB_INT(item->kernels),
                  DB_REAL(passes), DB_REAL(item->kernel_ns / passes));
        insert_values(&value, sqlite3_last_insert_rowid(run->db), &counters);
    }
    VEC_FREE(&runs);
    TRY(query_finish(&group));
    return query_finish(&value);
}

static double unresolved_share(const struct evidence *evidence, const bool *unresolved) {
    double total_ns = 0, unresolved_ns = 0;
    for (size_t i = 0; i < evidence->classes.count; i++) {
        total_ns += evidence->classes.items[i].total_ns;
        unresolved_ns += unresolved[i] * evidence->classes.items[i].total_ns;
    }
    return ratio(unresolved_ns, total_ns);
}

static struct error *derive_device(sqlite3 *db, const struct device *device) {
    CLEANUP(device_run_clear) struct device_run run = {db, device};
    TRY(evidence_load(db, device->id, &run.evidence));
    TRY(sampled_note_strangers(db, device, &run.evidence));
    if (!run.evidence.works.count)
        return NULL;
    TRY(load_constants(&run));
    AUTO_FREE bool *unresolved = NEW(bool, run.evidence.classes.count);
    TRY(store_kernels(&run, unresolved));
    return unresolved_share(&run.evidence, unresolved) > MIN_UNRESOLVED_SHARE
               ? store_groups(&run, unresolved)
               : NULL;
}

struct error *sampled_derive(sqlite3 *db) {
    int64_t is_sampled;
    TRY(db_read_int(db,
                    "SELECT EXISTS (SELECT 1 FROM device_samples) OR"
                    " EXISTS (SELECT 1 FROM capture WHERE key = 'counters' AND value = 'sampled')",
                    &is_sampled));
    if (!is_sampled)
        return NULL;
    TRY(db_execute(db, "DELETE FROM counter_values WHERE measurement_id IN"
                       " (SELECT id FROM measurements WHERE method = 'sampled');"
                       "DELETE FROM measurements WHERE method = 'sampled';"
                       "DELETE FROM sampled_groups; DELETE FROM sampled_group_values;"
                       "UPDATE shapes SET skip_reason = '" UNSAMPLED "'"
                       " WHERE id NOT IN (SELECT shape_id FROM measurements)"));
    CLEANUP(capture_destroy_at) struct capture *capture = NULL;
    TRY(capture_load(db, &capture));
    VEC_FOREACH (device, &capture->devices)
        TRY(derive_device(db, device));
    return NULL;
}
