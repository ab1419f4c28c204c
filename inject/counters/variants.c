#include "inject/counters/variants.h"

#include <stdlib.h>
#include <sys/param.h>

#include "inject/counters/budget.h"
#include "inject/counters/kernel.h"

/* What counters add to a launch. */
static const int64_t MARGIN_NS = 1500;
/* At its power limit, an H200 lowers its clock until kernels take about half as long again. */
static const double MOST_THROTTLING = 1.5;
enum { LAUNCHES_BEFORE_THROTTLING = 12, LAUNCHES_OF_ABSENCE = 6 };

static bool gpu_throttles;

/* Within one part in `parts`, plus the margin. */
static bool durations_within(int64_t a_ns, int64_t b_ns, int parts, int64_t margin_ns) {
    return llabs(a_ns - b_ns) <= MAX(a_ns, b_ns) / parts + margin_ns;
}

bool durations_agree(int64_t a_ns, int64_t b_ns) {
    return durations_within(a_ns, b_ns, 12, MARGIN_NS);
}

bool durations_agree_counted(int64_t a_ns, int64_t b_ns) {
    return durations_within(a_ns, b_ns, 12, 2 * MARGIN_NS);
}

bool durations_agree_with_replay(int64_t a_ns, int64_t b_ns) {
    return durations_within(a_ns, b_ns, 5, MARGIN_NS);
}

/* The same work drifts by a tenth, for one just after the GPU has been idle. That is too far to mix
 * passes, and too near to be worth a second measurement. */
static bool are_neighbours(int64_t a_ns, int64_t b_ns) {
    return durations_within(a_ns, b_ns, 7, MARGIN_NS);
}

static struct variant *nearest(struct kernel *kernel, int64_t duration_ns) {
    struct variant *best = NULL;
    VARIANT_FOREACH (variant, kernel)
        if (!best ||
            llabs(variant->duration_ns - duration_ns) < llabs(best->duration_ns - duration_ns))
            best = variant;
    return best;
}

struct variant *variants_find(struct kernel *kernel, int64_t duration_ns) {
    struct variant *variant = nearest(kernel, duration_ns);
    return variant && durations_agree(variant->duration_ns, duration_ns) ? variant : NULL;
}

bool variant_matters(const struct variant *variant) {
    const struct kernel *kernel = variant->kernel;
    return (variant->launches > 1 && variant->total_ns >= kernel->total_ns / 50) ||
           kernel->history.count == 1;
}

bool variant_is_wanted(const struct variant *variant) {
    return !variant->settled && variant_matters(variant);
}

/* The longest duration that has come again and is a longer neighbour of this one, or 0. */
static int64_t longer_neighbour(const struct kernel *kernel, int64_t duration_ns) {
    int64_t longest_ns = 0;
    VARIANT_FOREACH (other, kernel)
        if (other->launches > 1 && other->duration_ns > duration_ns &&
            are_neighbours(duration_ns, other->duration_ns))
            longest_ns = MAX(longest_ns, other->duration_ns);
    return longest_ns;
}

static bool may_be_throttled(const struct variant *variant, const struct variant *measured) {
    return measured->measured == MEASURED_FULLY && budget_applies() &&
           variant->first_ordinal >= measured->first_ordinal + LAUNCHES_BEFORE_THROTTLING &&
           variant->duration_ns > measured->duration_ns &&
           variant->duration_ns <= measured->duration_ns * MOST_THROTTLING;
}

/* Counting never catches a throttled launch, since its pauses let the clock recover. It gets the
 * measured duration again, which the program's own launches had stopped showing. */
void variants_note_miss(const struct variant *expected, int64_t duration_ns) {
    const struct variant *taken = variants_find(expected->kernel, duration_ns);
    gpu_throttles |= taken && may_be_throttled(expected, taken) &&
                     taken->uncounted_until + LAUNCHES_OF_ABSENCE <= expected->uncounted_until;
}

/* Until a miss has shown the GPU to throttle, it takes a chain of neighbours from the measured
 * duration, as a clock that falls gradually leaves. */
static bool has_drifted(const struct variant *variant, const struct variant *measured) {
    if (!may_be_throttled(variant, measured))
        return false;
    if (gpu_throttles)
        return true;
    int64_t reached_ns = measured->duration_ns;
    while (reached_ns && !are_neighbours(reached_ns, variant->duration_ns))
        reached_ns = longer_neighbour(variant->kernel, reached_ns);
    return reached_ns;
}

static void compare_with_measured(struct variant *variant) {
    VARIANT_FOREACH (other, variant->kernel) {
        if (other->measured != MEASURED_FULLY)
            continue;
        if (are_neighbours(other->duration_ns, variant->duration_ns))
            variant->complete = variant->settled = true;
        else if (has_drifted(variant, other))
            variant->settled = variant->drifted = true;
    }
}

void variants_review(struct kernel *kernel) {
    bool wanted = false;
    VARIANT_FOREACH (variant, kernel) {
        if (variant_is_wanted(variant) && !variant->measured)
            compare_with_measured(variant);
        wanted |= variant_is_wanted(variant);
    }
    if (wanted != kernel->wanted)
        kernel->wanted = wanted;
}

/* Once all are taken, the variant with the least time makes room, unless it is being measured. */
static struct variant *new_variant(struct kernel *kernel) {
    if (kernel->variant_count < KERNEL_MAX_VARIANTS)
        return &kernel->variants[kernel->variant_count++];
    struct variant *least = NULL;
    VARIANT_FOREACH (variant, kernel)
        if (!variant->measurement && !variant_matters(variant) &&
            (!least || variant->total_ns < least->total_ns))
            least = variant;
    if (least) {
        least->total_ns = least->launches = least->uncounted_until = 0;
        least->complete = least->settled = false;
        least->drifted = false;
    }
    return least;
}

struct variant *variants_add(struct kernel *kernel, int64_t duration_ns) {
    struct variant *variant = nearest(kernel, duration_ns);
    if (!variant)
        variant = &kernel->variants[kernel->variant_count++];
    else if (duration_ns && variant->launches == 1 && variant->complete &&
             durations_agree_with_replay(variant->duration_ns, duration_ns))
        variant->total_ns = duration_ns; /* A first launch was replayed; this is its usual time. */
    else if (duration_ns && !durations_agree(variant->duration_ns, duration_ns))
        variant = new_variant(kernel) ?: variant;
    variant->kernel = kernel;
    if (!variant->launches)
        variant->first_ordinal = kernel->history.count;
    if (duration_ns) {
        int64_t total_ns = variant->total_ns + duration_ns;
        atomic_store_explicit(&variant->total_ns, total_ns, memory_order_relaxed);
        atomic_store_explicit(&variant->duration_ns, total_ns / ++variant->launches,
                              memory_order_relaxed);
    }
    return variant;
}
