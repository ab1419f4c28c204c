#include "inject/counters/absence.h"

#include <sys/param.h>

#include "gpu/range_session.h"

/* Some never return, so the wait ends after what one round of their loop may take. */
enum { LAUNCHES_PER_SHAPE = 20 };
static const double SHARE_WORTH_WAITING = 0.1;

static struct variant *variants[RANGE_SESSION_MAX_RANGES];
static size_t variant_count;
static uint64_t since_position;

void absence_note(struct variant *const *absent, size_t count) {
    variant_count = MIN(count, COUNT_OF(variants));
    for (size_t i = 0; i < variant_count; i++)
        variants[i] = absent[i];
    since_position = kernels_position();
}

static size_t still_awaited(void) {
    uint64_t rounds = (kernels_position() - since_position) / LAUNCHES_PER_SHAPE;
    return rounds + 1 < variant_count ? variant_count : 0;
}

static bool has_returned(const struct variant *variant) {
    return variant->kernel->position > since_position;
}

bool absence_postpones_cycle(void) {
    double share = 0;
    for (size_t i = 0, count = still_awaited(); i < count; i++)
        share += has_returned(variants[i]) ? 0 : variant_share(variants[i]);
    return share > SHARE_WORTH_WAITING;
}

uint64_t absence_loop_gap(const struct kernel *kernel) {
    uint64_t gap = kernel->longest_gap;
    for (size_t i = 0, count = still_awaited(); i < count; i++)
        if (has_returned(variants[i]))
            gap = MAX(gap, variants[i]->kernel->longest_gap);
    return gap;
}
