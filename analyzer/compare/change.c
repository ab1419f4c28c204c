/* Whether a measure changed by more than noise and tolerance. */
#include "analyzer/compare/comparison.h"

/* The standard deviation between runs that one run cannot show. docs/gates.md has their source. */
#define KERNEL_NOISE 0.003
#define TIMER_NOISE_NS 30.0
/* A kernel short enough to run from L2 depends on what was left there, and where its pages lie. */
#define CACHE_NOISE 0.03
#define CACHE_NS 20000.0
/* Time that the host, its bus or its page-fault handler has a part in. */
#define HOST_NOISE 0.08

/* Other launches of a shape may do slightly other work, and find other data in L2. */
#define OTHER_LAUNCH_TOLERANCE 0.25
#define OTHER_LAUNCH_BYTES 0x1p26

/* A baseline keeps six digits of a number that is not whole. */
#define ROUNDING 1e-5

static const char NOT_IN_BASELINE[] = "the baseline does not have it";
static const char NOT_IN_CAPTURE[] = "the capture does not have it";

struct change change_unknown(enum measure measure, const char *missing) {
    return (struct change){measure, TREND_UNKNOWN, NAN, NAN, {NAN, NAN, NAN}, missing};
}

/* Has the values, and has a trend only if one of them is missing or does not apply. */
static struct change begin_change(enum measure measure, struct reading before,
                                  struct reading after) {
    struct change change = change_unknown(measure, !after.runs    ? NOT_IN_CAPTURE
                                                   : !before.runs ? NOT_IN_BASELINE
                                                                  : NULL);
    change.before = before.runs ? before.value : NAN;
    change.after = after.runs ? after.value : NAN;
    change.ratio.value = ratio(change.after, change.before);
    if (!change.missing)
        change.trend = isnan(change.before + change.after) ? TREND_NOT_APPLICABLE : TREND_SAME;
    return change;
}

static double allowance(struct tolerance tolerance, double before) {
    return fmax(tolerance.relative * before, tolerance.absolute);
}

static struct change time_change(const struct comparison *comparison, enum measure measure,
                                 struct reading before, struct reading after, double noise,
                                 double risk, struct tolerance tolerance) {
    struct change change = begin_change(measure, before, after);
    if (change.trend != TREND_SAME)
        return change;
    if (!comparison->same_card) {
        change.trend = TREND_UNKNOWN;
        change.missing = "the times are from a different card";
        return change;
    }
    double least = after.value, most = after.value;
    if (before.value > 0 && after.value > 0) {
        change.ratio = time_ratio(before, after, noise, risk);
        least = change.ratio.low * before.value;
        most = change.ratio.high * before.value;
    }
    double allowed = allowance(tolerance, before.value);
    change.trend = least > before.value + allowed  ? TREND_WORSE
                   : most < before.value - allowed ? TREND_BETTER
                                                   : TREND_SAME;
    return change;
}

/* Compares the worst run of each side, so that a leak in one run of three still counts. */
static struct change amount_change(enum measure measure, struct reading before,
                                   struct reading after, struct tolerance tolerance) {
    bool higher_is_better = measure_higher_is_better(measure);
    before.value = reading_worst(before, higher_is_better);
    after.value = reading_worst(after, higher_is_better);
    struct change change = begin_change(measure, before, after);
    if (change.trend != TREND_SAME)
        return change;
    double error = before.error + after.error;
    if (error > 0 && before.value > 0) {
        change.ratio.low = fmax(after.value - error, 0) / before.value;
        change.ratio.high = (after.value + error) / before.value;
    }
    double allowed = allowance(tolerance, before.value) + error;
    if (before.value != round(before.value) || after.value != round(after.value))
        allowed += ROUNDING * before.value;
    if (fabs(after.value - before.value) > allowed)
        change.trend =
            (after.value > before.value) == higher_is_better ? TREND_BETTER : TREND_WORSE;
    return change;
}

/* Of `ns` in `launches` launches, of which `faulting_ns` is in kernels that wait for pages. */
static double kernel_noise(double ns, double launches, double faulting_ns) {
    double launch_ns = ns / launches;
    double cache = CACHE_NOISE / (1 + pow(launch_ns / CACHE_NS, 3));
    return hypot(hypot(KERNEL_NOISE, TIMER_NOISE_NS / launch_ns),
                 hypot(cache, HOST_NOISE * fmin(faulting_ns / ns, 1)));
}

struct change subject_change(const struct comparison *comparison, const struct subject *before,
                             const struct subject *after, enum measure measure,
                             struct tolerance tolerance) {
    struct reading old = before->totals[measure], now = after->totals[measure];
    if (comparison->mismatch) {
        struct change change = begin_change(measure, old, now);
        change.trend = TREND_UNKNOWN;
        change.missing = "the two were recorded over different windows";
        return change;
    }
    if (measure_info(measure).unit != UNIT_NS)
        return amount_change(measure, old, now, tolerance);

    double noise = HOST_NOISE;
    if (measure == MEASURE_KERNEL_TIME)
        noise = kernel_noise(old.value, before->totals[MEASURE_LAUNCHES].value,
                             comparison->faulting_ns);
    /* The run takes the risk of a kernel that holds all the time. The ranges share one risk. */
    double risk = after->name ? shared_risk(comparison->after->ranges.count, 0)
                              : shared_risk(comparison->kernels.count + 1, 0.5);
    return time_change(comparison, measure, old, now, noise, risk, tolerance);
}

/* Weighs both sides by the new launches, so that another mix of shapes is no change. */
static void add_launch_times(const struct kernel_pair *pair, struct reading *before,
                             struct reading *after) {
    struct reading gone = {0}, fresh = {0};
    double launches = 0, fresh_launches = 0;
    VEC_FOREACH (shapes, &pair->shapes) {
        const struct profile_shape *old = shapes->before, *now = shapes->after;
        if (old && now && reading_known(old->time) && reading_known(now->time)) {
            reading_add(before, old->time, now->launches.value * shapes->scale);
            reading_add(after, now->time, now->launches.value);
            launches += now->launches.value;
        } else if (old && !now)
            reading_add(&gone, old->time, old->launches.value);
        else if (now && !old) {
            reading_add(&fresh, now->time, now->launches.value);
            fresh_launches += now->launches.value;
        }
    }
    /* Shapes that came while others went are taken to do their work. */
    if (gone.runs && fresh.runs) {
        reading_add(before, gone, 1);
        reading_add(after, fresh, 1);
        launches += fresh_launches;
    }
    *before = reading_times(*before, 1 / launches);
    *after = reading_times(*after, 1 / launches);
}

static struct change kernel_time_change(const struct comparison *comparison,
                                        const struct kernel_pair *pair, enum measure measure,
                                        struct tolerance tolerance) {
    struct reading before = {0}, after = {0};
    double launches = 1;
    if (measure == MEASURE_LAUNCH_TIME)
        add_launch_times(pair, &before, &after);
    else {
        before = profile_kernel_total(pair->before, measure);
        after = profile_kernel_total(pair->after, measure);
        launches = profile_kernel_total(pair->before, MEASURE_LAUNCHES).value;
    }
    double noise = kernel_noise(before.value, launches, pair->before->faults ? before.value : 0);
    return time_change(comparison, measure, before, after, noise, pair->risk, tolerance);
}

static double change_size(const struct change *change) {
    return change->before == change->after ? 0 : fabs(log(change->after / change->before));
}

/* Keeps the more telling of two changes, and the first reason why something is missing. */
static void keep_worst(struct change *worst, struct change change,
                       const struct profile_shape *shape) {
    const char *missing = worst->missing ?: change.missing;
    if (change.trend > worst->trend ||
        (change.trend == worst->trend && change_size(&change) > change_size(worst))) {
        *worst = change;
        worst->shape = shape;
    }
    worst->missing = missing;
}

static bool grows_with_work(enum measure measure) {
    enum unit unit = measure_info(measure).unit;
    return unit == UNIT_COUNT || unit == UNIT_BYTES || unit == UNIT_FLOPS;
}

const struct profile_measurement *shape_pair_partner(const struct shape_pair *shapes,
                                                     const struct profile_measurement *after) {
    return shapes->before ? measurement_partner(shapes->after, after, shapes->before) : NULL;
}

static struct tolerance for_other_launches(struct tolerance tolerance, enum measure measure) {
    if (!tolerance.is_default)
        return tolerance;
    tolerance.relative = fmax(tolerance.relative, OTHER_LAUNCH_TOLERANCE);
    if (measure == MEASURE_OF(METRIC_DRAM_BYTES))
        tolerance.absolute = OTHER_LAUNCH_BYTES;
    return tolerance;
}

static void compare_counters(const struct shape_pair *shapes, enum measure measure,
                             struct tolerance tolerance, struct change *worst) {
    int metric = measure - MEASURE_FIRST_METRIC;
    const struct profile_shape *shape = shapes->after;
    const char *skipped = shape->skip_reason ?: NOT_IN_CAPTURE;
    bool compared = false;
    VEC_FOREACH (now, &shape->measurements) {
        const struct profile_measurement *old = shape_pair_partner(shapes, now);
        if (!old)
            continue;
        double scale = grows_with_work(measure) ? shapes->scale : 1;
        struct change change = amount_change(
            measure, reading_times(old->metrics[metric], scale), now->metrics[metric],
            now->ordinals && !same_launches(old, now) ? for_other_launches(tolerance, measure)
                                                      : tolerance);
        if (change.missing == NOT_IN_CAPTURE)
            change.missing = skipped;
        keep_worst(worst, change, shape);
        compared = true;
    }
    if (!compared)
        keep_worst(worst,
                   change_unknown(measure, !shape->measurements.count ? skipped
                                           : shapes->before && shapes->before->measurements.count
                                               ? "the two sides counted different launches"
                                               : NOT_IN_BASELINE),
                   shape);
}

struct change kernel_change(const struct comparison *comparison, const struct kernel_pair *pair,
                            enum measure measure, struct tolerance tolerance) {
    if (measure == MEASURE_LAUNCH_TIME || measure == MEASURE_KERNEL_TIME)
        return kernel_time_change(comparison, pair, measure, tolerance);
    if (measure == MEASURE_LAUNCHES)
        return amount_change(measure, profile_kernel_total(pair->before, measure),
                             profile_kernel_total(pair->after, measure), tolerance);

    struct change worst = change_unknown(measure, NULL);
    struct reading worst_before = pair->reshaped && !measure_needs_counters(measure)
                                      ? profile_kernel_worst(pair->before, measure)
                                      : (struct reading){0};
    VEC_FOREACH (shapes, &pair->shapes) {
        if (!shapes->after)
            continue;
        if (measure_needs_counters(measure)) {
            compare_counters(shapes, measure, tolerance, &worst);
            continue;
        }
        /* A shape without a partner need only be no worse than the kernel's worst was. */
        struct reading before =
            shapes->before ? *profile_shape_reading(shapes->before, measure) : worst_before;
        struct change change = amount_change(
            measure, before, *profile_shape_reading(shapes->after, measure), tolerance);
        if (!shapes->before && change.trend == TREND_BETTER)
            change.trend = TREND_SAME;
        keep_worst(&worst, change, shapes->after);
    }
    if (pair->after->shapes.count == 1)
        worst.shape = NULL;
    return worst;
}
