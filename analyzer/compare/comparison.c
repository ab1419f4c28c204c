#include "analyzer/compare/comparison.h"

/* The tolerance under which a range's time is shown as unchanged. */
static const struct tolerance RANGE_TOLERANCE = {0.01};

static double kernel_ns(const struct profile_kernel *kernel) {
    return kernel ? profile_kernel_total(kernel, MEASURE_KERNEL_TIME).value : 0;
}

static double metric_value(const struct profile_measurement *measurement, enum metric metric) {
    return reading_known(measurement->metrics[metric]) ? measurement->metrics[metric].value : NAN;
}

/* Where the measurement that stands for most time lies. */
static struct roofline_place roofline_place(const struct profile_kernel *kernel) {
    struct roofline_place best = {NAN, NAN};
    double most_ns = -1;
    for (size_t i = 0; kernel && i < kernel->shapes.count; i++)
        VEC_FOREACH (measurement, &kernel->shapes.items[i].measurements) {
            struct roofline_place place = {metric_value(measurement, METRIC_INTENSITY),
                                           metric_value(measurement, METRIC_FLOP_RATE)};
            double ns = profile_measurement_ns(measurement);
            if (place.intensity > 0 && place.flop_rate > 0 && ns > most_ns) {
                best = place;
                most_ns = ns;
            }
        }
    return best;
}

static double covered_ns(const struct kernel_pair *pair) {
    double total_ns = 0;
    VEC_FOREACH (shapes, &pair->shapes) {
        if (!shapes->after)
            continue;
        double ns = 0;
        VEC_FOREACH (measurement, &shapes->after->measurements)
            if (shape_pair_partner(shapes, measurement))
                ns += profile_measurement_ns(measurement);
        total_ns += fmin(ns, shapes->after->total_time.value);
    }
    return total_ns;
}

static void note_if_moved(struct kernel_pair *pair, struct change change) {
    /* The total says more than the time per launch only where the two disagree. */
    bool repeats = change.measure == MEASURE_KERNEL_TIME && change.trend == pair->time.trend;
    if (change.trend > TREND_SAME && !repeats)
        *VEC_ADD(&pair->moved) = change;
}

static void compare_kernel(const struct comparison *comparison, struct kernel_pair *pair) {
    pair->from = roofline_place(pair->before);
    pair->to = roofline_place(pair->after);
    if (!pair->before || !pair->after) {
        double ns = profile_kernel_total(pair->kernel, MEASURE_LAUNCH_TIME).value;
        pair->time = (struct change){MEASURE_LAUNCH_TIME,
                                     TREND_NOT_APPLICABLE,
                                     pair->before ? ns : NAN,
                                     pair->after ? ns : NAN,
                                     {NAN, NAN, NAN}};
        return;
    }
    pair->covered_ns = covered_ns(pair);
    for (const struct watch *watch = watch_table; watch < watch_table + watch_count; watch++) {
        if (watch->scope != SCOPE_KERNEL)
            continue;
        struct change change = kernel_change(comparison, pair, watch->measure, watch->tolerance);
        if (watch->measure == MEASURE_LAUNCH_TIME)
            pair->time = change;
        else
            note_if_moved(pair, change);
    }
}

static int by_size(double left, double right) {
    return (fabs(left) < fabs(right)) - (fabs(left) > fabs(right));
}

static int by_kernel_difference(const void *a, const void *b) {
    const struct kernel_pair *left = a, *right = b;
    return by_size(left->after_ns - left->before_ns, right->after_ns - right->before_ns)
               ?: profile_kernel_compare(left->kernel, right->kernel);
}

static void compare_kernels(struct comparison *comparison) {
    comparison_match(comparison);
    double before_ns = 0, after_ns = 0, covered = 0;
    VEC_FOREACH (pair, &comparison->kernels) {
        before_ns += pair->before_ns = kernel_ns(pair->before);
        after_ns += pair->after_ns = kernel_ns(pair->after);
        if (pair->before && pair->before->faults)
            comparison->faulting_ns += pair->before_ns;
    }
    VEC_FOREACH (pair, &comparison->kernels) {
        /* The run is one more test, and has half of the shares. */
        double share = before_ns > 0 ? pair->before_ns / before_ns : 0;
        pair->risk = shared_risk(comparison->kernels.count + 1, share / 2);
        compare_kernel(comparison, pair);
        covered += pair->covered_ns;
    }
    comparison->covered_pct = percent(covered, after_ns);
    VEC_SORT(&comparison->kernels, by_kernel_difference);
}

static double range_ns(const struct subject *range) {
    return range && reading_known(range->totals[MEASURE_KERNEL_TIME])
               ? range->totals[MEASURE_KERNEL_TIME].value
               : 0;
}

static int by_range_difference(const void *a, const void *b) {
    const struct range_pair *left = a, *right = b;
    return by_size(range_ns(left->after) - range_ns(left->before),
                   range_ns(right->after) - range_ns(right->before))
               ?: strcmp(left->name, right->name);
}

static void add_range(struct comparison *comparison, const struct subject *before,
                      const struct subject *after) {
    static const struct subject absent = {""};
    *VEC_ADD(&comparison->ranges) =
        (struct range_pair){before, after, (after ?: before)->name,
                            subject_change(comparison, before ?: &absent, after ?: &absent,
                                           MEASURE_KERNEL_TIME, RANGE_TOLERANCE)};
}

struct comparison *comparison_create(const struct profile *before, const struct profile *after) {
    struct comparison *comparison = NEW(struct comparison, 1);
    comparison->before = before;
    comparison->after = after;
    comparison->same_card = before->card && !strcmp(before->card, after->card);
    comparison->mismatch = profile_windows_differ(before, after);
    compare_kernels(comparison);

    for (const struct watch *watch = watch_table; watch < watch_table + watch_count; watch++)
        if (watch->scope == SCOPE_RUN)
            *VEC_ADD(&comparison->totals) = subject_change(comparison, &before->run, &after->run,
                                                           watch->measure, watch->tolerance);
    VEC_FOREACH (range, &after->ranges)
        add_range(comparison, subject_find(&before->ranges, range->name), range);
    VEC_FOREACH (range, &before->ranges)
        if (!subject_find(&after->ranges, range->name))
            add_range(comparison, range, NULL);
    VEC_SORT(&comparison->ranges, by_range_difference);
    return comparison;
}

void comparison_destroy(struct comparison *comparison) {
    if (!comparison)
        return;
    VEC_FOREACH (pair, &comparison->kernels) {
        VEC_FREE(&pair->shapes);
        VEC_FREE(&pair->moved);
    }
    VEC_FREE(&comparison->kernels);
    VEC_FREE(&comparison->ranges);
    VEC_FREE(&comparison->totals);
    free(comparison->mismatch);
    free(comparison);
}
