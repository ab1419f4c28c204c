/* Makes a profile from a capture's totals. */
#include <signal.h>

#include "analyzer/compare/profile_subjects.h"
#include "analyzer/kernels.h"
#include "analyzer/timeline.h"
#include "analyzer/unified.h"
#include "db/open.h"

#define MAX_UNTIMED_SHARE 0.01

static struct reading metric_reading(struct quantity quantity, enum metric metric) {
    const char *undefined = metric_table[metric].undefined;
    if (isfinite(quantity.value))
        return reading_of(quantity.value, quantity.method == METHOD_SAMPLED ? quantity.error : 0);
    if (undefined && quantity.missing && !strcmp(quantity.missing, undefined))
        return reading_of(NAN, 0);
    return (struct reading){0};
}

static void read_times(struct query *rows, const struct shape *from, struct profile_shape *shape) {
    struct time_block blocks[TIME_BLOCKS_MAX];
    size_t count = 0;
    QUERY_RESTART(rows, DB_INT(from->id));
    while (count < TIME_BLOCKS_MAX && query_next(rows))
        blocks[count++] = (struct time_block){query_real(rows, 0), query_real(rows, 1)};
    /* Where every launch was counted, their times are all that there is. */
    if (!count)
        blocks[count++] = (struct time_block){from->stats.timed_launches, from->stats.total_ns};
    struct reading time = steady_time(blocks, count);
    if (!(time.value > 0 && isfinite(time.value + time.error)))
        return;
    shape->time = time;
    /* A launch without a time is taken to last as long as the others. */
    double total_ns = from->stats.total_ns * (from->stats.launches / from->stats.timed_launches);
    if (isfinite(total_ns))
        shape->total_time = total_time(total_ns, from->stats.launches, time, blocks, count);
}

static int by_ordinals(const void *a, const void *b) {
    const struct profile_measurement *left = a, *right = b;
    return strverscmp(left->ordinals ?: "", right->ordinals ?: "");
}

static void note_whether_counted(struct profile_shape *shape) {
    double counted_ns = 0, total_ns = shape->total_time.value;
    VEC_FOREACH (measurement, &shape->measurements)
        counted_ns += profile_measurement_ns(measurement);
    bool is_uncounted = shape->skip_reason && counted_ns < total_ns / 2;
    *(is_uncounted ? &shape->uncounted_time : &shape->counted_time) =
        reading_of(total_ns / shape->launches.value, 0);
}

static void add_shape(struct profile_kernel *kernel, const struct shape *from,
                      struct query *blocks) {
    struct profile_shape *shape = VEC_ADD(&kernel->shapes);
    memcpy(shape->key.grid, from->grid, sizeof from->grid);
    memcpy(shape->key.block, from->block, sizeof from->block);
    memcpy(shape->key.cluster, from->cluster, sizeof from->cluster);
    shape->key.dynamic_shared_bytes = from->dynamic_shared_bytes;
    shape->key.device = from->device->id;
    shape->key.twin = from->id; /* Until `number_twins`. */
    shape->launches = reading_of(from->stats.launches, 0);
    read_times(blocks, from, shape);
    shape->registers = reading_of(from->registers, 0);
    shape->shared_bytes =
        reading_of((double)from->static_shared_bytes + from->dynamic_shared_bytes, 0);
    shape->local_bytes = reading_of(from->local_bytes, 0);
    shape->occupancy = metric_reading(shape_metric(from, METRIC_THEORETICAL_OCCUPANCY),
                                      METRIC_THEORETICAL_OCCUPANCY);
    if (from->skip_reason || !from->measurements.count)
        shape->skip_reason = text_copy(shape_missing_reason(from));

    VEC_RESERVE(&shape->measurements, from->measurements.count);
    VEC_FOREACH (item, &from->measurements) {
        if (shape->measurements.count == PROFILE_MAX_MEASUREMENTS)
            break;
        struct profile_measurement *measurement = VEC_ADD(&shape->measurements);
        if ((*item)->method != METHOD_SAMPLED)
            measurement->ordinals = text_copy((*item)->ordinals ?: "");
        measurement->launches = (*item)->launches;
        measurement->duration_ns = (*item)->duration_ns;
        for (int metric = 0; metric < METRIC_COUNT; metric++)
            if (measure_needs_counters(MEASURE_OF(metric)))
                measurement->metrics[metric] = metric_reading((*item)->metrics[metric], metric);
    }
    VEC_SORT(&shape->measurements, by_ordinals);
    note_whether_counted(shape);
}

static void number_twins(struct profile_kernel *kernel) {
    VEC_SORT(&kernel->shapes, launch_key_compare);
    VEC_FOREACH (shape, &kernel->shapes) {
        bool twin = shape > kernel->shapes.items &&
                    !memcmp(&shape->key, &shape[-1].key, offsetof(struct launch_key, twin));
        shape->key.twin = twin ? shape[-1].key.twin + 1 : 0;
    }
}

static bool kernel_faults(const struct unified *unified, const struct kernel *kernel) {
    VEC_FOREACH (allocation, &unified->allocations)
        VEC_FOREACH (toucher, &allocation->touchers)
            if (toucher->side == UNIFIED_GPU_FAULT && toucher->function_id == kernel->id)
                return true;
    return false;
}

/* The first by name of the sites with most launches: unlike their times, that holds in each run. */
static const char *steady_site(const site_list *sites) {
    const struct site *best = NULL;
    VEC_FOREACH (site, sites)
        if (site->text &&
            (!best || site->launches > best->launches ||
             (site->launches == best->launches && strcmp(site->text, best->text) < 0)))
            best = site;
    return best ? best->text : NULL;
}

static struct error *add_kernels(sqlite3 *db, const struct kernel_set *set,
                                 const struct unified *unified, struct profile *profile) {
    QUERY(blocks, db,
          "SELECT launches, total_ns FROM shape_blocks "
          "WHERE shape_id = ? AND launches > 0 ORDER BY position");
    struct reading *totals = profile->run.totals;
    totals[MEASURE_LAUNCHES] = reading_of(set->stats.launches, 0);
    totals[MEASURE_KERNEL_TIME] = reading_of(0, 0);
    VEC_FOREACH (item, &set->kernels) {
        const struct kernel *from = *item;
        if (!(from->stats.launches > 0))
            continue;
        struct profile_kernel *kernel = VEC_ADD(&profile->kernels);
        kernel->short_name = text_copy(from->short_name);
        kernel->name = text_copy(from->name);
        kernel->mangled = text_copy(from->mangled);
        kernel->site = text_copy(steady_site(&from->sites));
        kernel->faults = kernel_faults(unified, from);
        VEC_RESERVE(&kernel->shapes, from->shapes.count);
        VEC_FOREACH (shape, &from->shapes)
            if ((*shape)->stats.launches > 0)
                add_shape(kernel, *shape, &blocks);
        number_twins(kernel);
        reading_add(&totals[MEASURE_KERNEL_TIME], profile_kernel_total(kernel, MEASURE_KERNEL_TIME),
                    1);
    }
    return query_finish(&blocks);
}

/* A slice of a partitioned GPU has the name of the whole, but fewer SMs. */
static struct error *read_card(sqlite3 *db, struct profile *profile) {
    QUERY(rows, db,
          "SELECT group_concat(model, ', ') FROM ("
          " SELECT DISTINCT printf('%s (%d SMs)', name, sm_count) AS model FROM devices"
          " WHERE id IN (SELECT device FROM shapes UNION SELECT device FROM transfer_totals)"
          " ORDER BY model)");
    profile->card = text_copy(query_next(&rows) ? query_text_or(&rows, 0, "no GPU") : "no GPU");
    return query_finish(&rows);
}

static double work_count(const struct profile *profile) {
    const struct reading *totals = profile->run.totals;
    return totals[MEASURE_LAUNCHES].value + totals[MEASURE_COPIES].value +
           totals[MEASURE_MEMSETS].value;
}

/* Counting itself can cost a long run the times of a few launches. */
static bool lacks_many_times(const struct profile *profile, const struct capture *capture) {
    return capture->losses[LOSS_ZERO_TIME] > MAX_UNTIMED_SHARE * work_count(profile);
}

static bool has_untimed_kernel(const struct profile *profile) {
    VEC_FOREACH (kernel, &profile->kernels)
        if (profile_kernel_lacks_times(kernel))
            return true;
    return false;
}

/* A sum that lacks some of its parts would pass for a gain. */
static void forget_total_times(struct subject *subject) {
    subject->totals[MEASURE_KERNEL_TIME] = subject->totals[MEASURE_COPY_TIME] = (struct reading){0};
}

static void forget_transfers(struct subject *subject) {
    static const enum measure measures[] = {MEASURE_COPIES, MEASURE_COPY_BYTES,
                                            MEASURE_PAGEABLE_BYTES, MEASURE_MEMSETS};
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        subject->totals[measures[i]] = (struct reading){0};
}

static void forget(struct profile *profile, void (*forget_in)(struct subject *subject)) {
    forget_in(&profile->run);
    VEC_FOREACH (range, &profile->ranges)
        forget_in(range);
}

/* A server that is stopped once its window of capture has closed has not failed. */
static bool stopped_after_window(const struct capture *capture, bool windowed) {
    return windowed &&
           (capture->exit_status == 128 + SIGINT || capture->exit_status == 128 + SIGTERM);
}

static char *describe_flaw(const struct profile *profile, const struct capture *capture,
                           bool windowed) {
    const char *path = profile->path;
    if (!capture->complete)
        return text_format("%s is incomplete: %s", path,
                           capture->incomplete_reason ?: "recording did not reach its end");

    if (capture->source && !strcmp(capture->source, "memory"))
        return text_format("%s was made with --source memory, which records no times or copies",
                           path);
    if (lacks_many_times(profile, capture))
        return text_format("%s lacks the times of %s launches or copies", path,
                           FORMATTED(UNIT_COUNT, capture->losses[LOSS_ZERO_TIME]));
    if (isnan(capture->exit_status))
        return text_format("%s does not say whether the program succeeded; record it with "
                           "`gpuprof run`",
                           path);
    if (capture->exit_status != 0 && !stopped_after_window(capture, windowed))
        return text_format("the program of %s failed, with exit status %s", path,
                           FORMATTED(UNIT_ID, capture->exit_status));
    if (!(work_count(profile) > 0))
        return text_format("the program of %s did no GPU work", path);
    return NULL;
}

static struct error *read_capture(sqlite3 *db, struct profile *profile) {
    CLEANUP(kernel_set_destroy_at) struct kernel_set *set = NULL;
    CLEANUP(unified_clear) struct unified unified = {0};
    TRY(kernel_set_load(db, &set));
    TRY(unified_load(db, &unified));
    TRY(add_kernels(db, set, &unified, profile));
    TRY(profile_add_subjects(db, &unified, profile));
    TRY(read_card(db, profile));
    struct time_split split = {0};
    TRY(time_split_load(db, &split));
    int64_t planned, windowed;
    TRY(db_read_int(db, "SELECT count(*) FROM processes WHERE ending = 'window'", &windowed));
    TRY(db_read_int(db, "SELECT value FROM capture WHERE key = 'like'", &planned));
    TRY(db_read_int(db, "SELECT value FROM capture WHERE key = 'start_unix_ns'",
                    &profile->start_unix_ns));

    if (set->capture->lacks_page_faults)
        profile->run.totals[MEASURE_PAGE_FAULTS] = profile->run.totals[MEASURE_MIGRATED_BYTES] =
            (struct reading){0};
    if (lacks_many_times(profile, set->capture) || has_untimed_kernel(profile))
        forget(profile, forget_total_times);
    profile->planned = planned != 0;
    profile->command = text_copy(set->capture->command);
    profile->window = text_copy(set->capture->window);
    if (split.wall_ns > 0)
        profile->run.totals[MEASURE_WALL_TIME] = reading_of((double)time_split_own_ns(&split), 0);
    if (set->shapes.count)
        roofline_device_ceilings(set, set->shapes.items[0]->device, profile->ceilings);
    profile->flaw = describe_flaw(profile, set->capture, windowed);
    if (kernel_set_untraced_reason(set))
        forget(profile, forget_transfers);
    profile_sort(profile);
    return NULL;
}

struct error *profile_from_capture(const char *path, struct profile **out) {
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    TRY(db_open_capture(path, &db));
    CLEANUP(profile_destroy_at) struct profile *profile = profile_create();
    profile->path = text_copy(path);
    profile->runs = 1;
    TRY(read_capture(db, profile));
    *out = TAKE(profile);
    return NULL;
}
