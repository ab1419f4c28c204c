#include "analyzer/gate/limit.h"

static const double ALIKE_RATIO = 1.25;

static double judged_value(struct reading reading, const struct rule *rule) {
    if (!reading.runs)
        return NAN;
    bool is_time = measure_info(rule->measure).unit == UNIT_NS;
    return is_time ? reading.value : reading_worst(reading, rule->kind == RULE_MIN);
}

/* How far a value is past the limit. */
static double excess(double value, const struct rule *rule) {
    return rule->kind == RULE_MAX ? value - rule->limit : rule->limit - value;
}

static struct change limit_change(struct reading before, struct reading after,
                                  const struct rule *rule, const char *skip_reason) {
    struct change change = {rule->measure,
                            TREND_UNKNOWN,
                            judged_value(before, rule),
                            judged_value(after, rule),
                            {NAN, NAN, NAN}};
    double error = measure_needs_counters(rule->measure) ? after.error : 0;
    /* So that 100% computed as 99.999999999 is within a min of 100%. */
    double past = excess(change.after, rule) - 1e-13 * rule->limit;
    if (!after.runs)
        change.missing = skip_reason ?: "the capture does not have it";
    else if (isnan(change.after))
        change.trend = TREND_NOT_APPLICABLE;
    else if (past > error)
        change.trend = TREND_WORSE;
    else if (past <= -error)
        change.trend = TREND_SAME;
    else
        change.missing = "the limit lies within the error of the sampled value";
    return change;
}

struct change subject_limit(const struct subject *before, const struct subject *after,
                            const struct rule *rule) {
    return limit_change(before ? before->totals[rule->measure] : (struct reading){0},
                        after->totals[rule->measure], rule, NULL);
}

/* Keeps the value that is furthest past the limit, and the first reason why one is missing. */
static void keep_furthest(struct change *furthest, struct change change,
                          const struct profile_shape *shape, const struct rule *rule) {
    const char *missing = furthest->missing ?: change.missing;
    if (change.trend > furthest->trend ||
        (change.trend == furthest->trend &&
         !(excess(change.after, rule) <= excess(furthest->after, rule)))) {
        *furthest = change;
        furthest->shape = shape;
    }
    furthest->missing = missing;
}

/* Launches that were not counted may break a limit that the counted ones keep, unless another run
 * counted launches that take about as long. */
static bool is_mostly_uncounted(const struct profile_shape *shape) {
    struct reading counted = shape->counted_time, uncounted = shape->uncounted_time;
    return uncounted.runs && (!counted.runs || uncounted.high > counted.high * ALIKE_RATIO ||
                              uncounted.low * ALIKE_RATIO < counted.low);
}

static void limit_shape(const struct shape_pair *shapes, const struct rule *rule,
                        struct change *furthest) {
    const struct reading none = {0};
    const struct profile_shape *shape = shapes->after;
    if (!measure_needs_counters(rule->measure)) {
        struct reading before =
            shapes->before ? *profile_shape_reading(shapes->before, rule->measure) : none;
        struct reading after = *profile_shape_reading(shape, rule->measure);
        return keep_furthest(furthest, limit_change(before, after, rule, NULL), shape, rule);
    }
    if (!shape->measurements.count || is_mostly_uncounted(shape))
        keep_furthest(furthest, limit_change(none, none, rule, shape->skip_reason), shape, rule);
    int metric = rule->measure - MEASURE_FIRST_METRIC;
    VEC_FOREACH (now, &shape->measurements) {
        const struct profile_measurement *old = shape_pair_partner(shapes, now);
        struct change change = limit_change(old ? old->metrics[metric] : none, now->metrics[metric],
                                            rule, shape->skip_reason);
        keep_furthest(furthest, change, shape, rule);
    }
    if (shape->later_metrics && shape->later_metrics[metric].runs)
        keep_furthest(furthest, limit_change(none, shape->later_metrics[metric], rule, NULL), shape,
                      rule);
}

struct change kernel_limit(const struct kernel_pair *pair, const struct rule *rule) {
    enum measure measure = rule->measure;
    if (measure == MEASURE_LAUNCHES || measure_info(measure).unit == UNIT_NS)
        return limit_change(pair->before ? profile_kernel_total(pair->before, measure)
                                         : (struct reading){0},
                            profile_kernel_total(pair->after, measure), rule, NULL);
    struct change furthest = change_unknown(measure, NULL);
    VEC_FOREACH (shapes, &pair->shapes)
        if (shapes->after)
            limit_shape(shapes, rule, &furthest);
    if (pair->after->shapes.count == 1)
        furthest.shape = NULL;
    return furthest;
}
