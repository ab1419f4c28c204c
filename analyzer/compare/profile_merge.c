/* Several runs of one program as one profile. */
#include "analyzer/compare/profile.h"

/* Moves the items of `from` into `into`. Both are in the order of `compare`, and `into` stays so.
 * `join` merges an item into its equal, and frees it. */
#define MERGE_SORTED(into, from, compare, join)                                            \
    do {                                                                                   \
        size_t known = (into)->count;                                                      \
        VEC_FOREACH (item, from) {                                                         \
            void *equal =                                                                  \
                known ? bsearch(item, (into)->items, known, sizeof *item, compare) : NULL; \
            if (equal)                                                                     \
                join(equal, item);                                                         \
            else                                                                           \
                *VEC_ADD(into) = *item;                                                    \
        }                                                                                  \
        VEC_FREE(from);                                                                    \
        VEC_SORT(into, compare);                                                           \
    } while (0)

static void join_subjects(struct subject *subject, struct subject *other) {
    for (int measure = 0; measure < MEASURE_TOTALS; measure++)
        reading_merge(&subject->totals[measure], other->totals[measure]);
    free(TAKE(other->name));
}

static void join_metrics(struct reading *metrics, const struct profile_measurement *other) {
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        reading_merge(&metrics[metric], other->metrics[metric]);
}

/* The first run to count a shape decides which launches a plan names, so that none is in two. */
static void join_measurements(struct profile_shape *shape, struct profile_shape *other) {
    if (!shape->measurements.count) {
        __typeof__(shape->measurements) none = shape->measurements;
        shape->measurements = other->measurements;
        other->measurements = none;
    }
    bool is_joined[PROFILE_MAX_MEASUREMENTS] = {false};
    VEC_FOREACH (measurement, &shape->measurements) {
        struct profile_measurement *partner = measurement_partner(shape, measurement, other);
        if (!partner)
            continue;
        is_joined[partner - other->measurements.items] = true;
        join_metrics(measurement->metrics, partner);
    }
    VEC_FOREACH (measurement, &other->measurements) {
        if (is_joined[measurement - other->measurements.items])
            continue;
        shape->later_metrics = shape->later_metrics ?: NEW(struct reading, METRIC_COUNT);
        join_metrics(shape->later_metrics, measurement);
    }
}

static void join_shapes(struct profile_shape *shape, struct profile_shape *other) {
    if (!shape->skip_reason || (other->uncounted_time.runs && !shape->uncounted_time.runs)) {
        free(shape->skip_reason);
        shape->skip_reason = TAKE(other->skip_reason);
    }
    reading_merge(&shape->counted_time, other->counted_time);
    reading_merge(&shape->uncounted_time, other->uncounted_time);
    join_measurements(shape, other);
    for (int measure = 0; measure < MEASURE_COUNT; measure++) {
        struct reading *reading = profile_shape_reading(shape, measure);
        if (reading)
            reading_merge(reading, *profile_shape_reading(other, measure));
    }
    profile_shape_clear(other);
}

static void join_kernels(struct profile_kernel *kernel, struct profile_kernel *other) {
    kernel->faults |= other->faults;
    MERGE_SORTED(&kernel->shapes, &other->shapes, launch_key_compare, join_shapes);
    profile_kernel_clear(other);
}

/* What a run lacks, it did none of. */
static void count_absences(struct reading *count, int runs) {
    if (count->runs && count->runs < runs)
        reading_merge(count, (struct reading){.runs = runs - count->runs});
}

static void merge_subjects(subject_list *list, subject_list *others, int runs) {
    MERGE_SORTED(list, others, subject_compare, join_subjects);
    VEC_FOREACH (subject, list)
        for (int measure = 0; measure < MEASURE_TOTALS; measure++)
            count_absences(&subject->totals[measure], runs);
}

void profile_merge(struct profile *profile, struct profile *other) {
    profile->runs += other->runs;
    profile->flaw = profile->flaw ?: TAKE(other->flaw);
    profile->planned |= other->planned;
    profile->ranges_left_off |= other->ranges_left_off;
    for (int i = 0; i < CEILING_COUNT; i++)
        profile->ceilings[i] = fmax(profile->ceilings[i], other->ceilings[i]);
    join_subjects(&profile->run, &other->run);
    merge_subjects(&profile->ranges, &other->ranges, profile->runs);
    merge_subjects(&profile->sites, &other->sites, profile->runs);
    MERGE_SORTED(&profile->kernels, &other->kernels, profile_kernel_compare, join_kernels);
    VEC_FOREACH (kernel, &profile->kernels)
        VEC_FOREACH (shape, &kernel->shapes) {
            count_absences(&shape->launches, profile->runs);
            count_absences(&shape->total_time, profile->runs);
        }
}

static bool share_a_kernel(const struct profile *a, const struct profile *b) {
    VEC_FOREACH (kernel, &a->kernels)
        if (b->kernels.count && bsearch(kernel, b->kernels.items, b->kernels.count, sizeof *kernel,
                                        profile_kernel_compare))
            return true;
    return !a->kernels.count && !b->kernels.count;
}

/* Unlike runs would widen each count's range until nothing could fail. */
static struct error *check_alike(const struct profile *profile, const struct profile *other) {
    if (strcmp(profile->card, other->card) != 0)
        return error_create(ERROR_INPUT,
                            "%s ran on %s but %s on %s; give runs from one model of card",
                            profile->path, profile->card, other->path, other->card);
    AUTO_FREE char *mismatch = profile_windows_differ(profile, other);
    if (mismatch)
        return error_create(ERROR_INPUT, "%s", mismatch);
    if (!share_a_kernel(profile, other))
        return error_create(ERROR_INPUT,
                            "%s and %s have no kernel in common; give runs of one program",
                            profile->path, other->path);
    return NULL;
}

struct error *profile_from_captures(char *const *paths, size_t count, struct profile **out) {
    if (count > PROFILE_MAX_RUNS)
        return error_create(ERROR_INPUT, "%zu captures are too many; the most is %d", count,
                            PROFILE_MAX_RUNS);
    CLEANUP(profile_destroy_at) struct profile *profile = NULL;
    TRY(profile_from_capture(paths[0], &profile));
    int64_t starts[PROFILE_MAX_RUNS] = {profile->start_unix_ns};
    for (size_t i = 1; i < count; i++) {
        CLEANUP(profile_destroy_at) struct profile *other = NULL;
        TRY(profile_from_capture(paths[i], &other));
        starts[i] = other->start_unix_ns;
        for (size_t j = 0; starts[i] && j < i; j++)
            if (starts[j] == starts[i])
                return error_create(ERROR_INPUT,
                                    "%s and %s hold the same run, which would hide the noise "
                                    "between runs; give each once",
                                    paths[j], paths[i]);
        if (!profile->flaw && !other->flaw)
            TRY(check_alike(profile, other));
        profile_merge(profile, other);
    }
    *out = TAKE(profile);
    return NULL;
}
