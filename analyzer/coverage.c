#include "analyzer/coverage.h"

/* Reasons are a closed set, so only a damaged capture has more. */
enum { MAX_REASONS = 64 };

static int by_time(const void *left, const void *right) {
    const struct skipped *a = left, *b = right;
    return ORDER(b->total_ns, a->total_ns) ?: ORDER(a->shape->id, b->shape->id);
}

static struct skipped skipped_part(const struct shape *shape) {
    struct skipped part = {shape, shape_missing_reason(shape), shape->stats.launches,
                           shape->stats.total_ns};
    bool has_measured = false, has_cut_short = false;
    VEC_FOREACH (measurement, &shape->measurements) {
        if (!measurement_is_telling(*measurement)) {
            has_cut_short = true;
            continue;
        }
        has_measured = true;
        part.launches -= (*measurement)->launches;
        part.total_ns -= (*measurement)->total_ns;
    }
    if (has_measured)
        part.launches -= shape->stats.launches - shape->stats.timed_launches;
    if (has_measured && !has_cut_short)
        part.reason = "much longer or shorter than the measured launches of the same shape";
    return part;
}

static void add_to_reason(struct coverage *coverage, const struct skipped *part) {
    VEC_FOREACH (sum, &coverage->reasons) {
        if (strcmp(sum->reason, part->reason) == 0) {
            sum->launches += part->launches;
            sum->total_ns += part->total_ns;
            return;
        }
    }
    if (coverage->reasons.count < MAX_REASONS)
        *VEC_ADD(&coverage->reasons) = *part;
}

static bool sampling_would_help(const char *reason) {
    static const enum skip_reason hopeless[] = {SKIP_OFF, SKIP_UNAVAILABLE, SKIP_NOT_CHOSEN};
    for (size_t i = 0; i < COUNT_OF(hopeless); i++)
        if (strcmp(reason, skip_reason_words[hopeless[i]]) == 0)
            return false;
    return true;
}

struct coverage coverage_of(const struct kernel_set *set) {
    struct coverage coverage = {.measured_pct = percent(set->measured_ns, set->stats.total_ns)};
    VEC_FOREACH (shape, &set->shapes) {
        struct skipped part = skipped_part(*shape);
        if (part.launches > 0)
            *VEC_ADD(&coverage.shapes) = part;
    }
    VEC_SORT(&coverage.shapes, by_time);
    VEC_FOREACH (part, &coverage.shapes)
        add_to_reason(&coverage, part);
    VEC_SORT(&coverage.reasons, by_time);

    double reachable_ns = 0;
    VEC_FOREACH (sum, &coverage.reasons)
        reachable_ns += sampling_would_help(sum->reason) ? sum->total_ns : 0;
    coverage.wants_sampling =
        strcmp(set->capture->counters ?: "", "auto") == 0 && reachable_ns > set->stats.total_ns / 2;
    return coverage;
}

void coverage_release(struct coverage *coverage) {
    VEC_FREE(&coverage->shapes);
    VEC_FREE(&coverage->reasons);
}
