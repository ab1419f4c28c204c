#include "inject/counters/absence.h"

#include <sys/param.h>

#include "gpu/range_session.h"

/* Some never return, so the wait ends after what one round of their loop may take. */
enum { LAUNCHES_PER_SHAPE = 20 };
/* Fewer shapes are no network, and work that has come this often is a loop of its own. */
enum { FEWEST_SHAPES = 8, ROUNDS_OF_A_LOOP = 8 };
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
    return variant_count >= FEWEST_SHAPES && rounds < variant_count ? variant_count : 0;
}

static bool has_returned(const struct variant *variant) {
    return variant->kernel->position > since_position;
}

bool absence_postpones_cycle(struct variant *const *heaviest, size_t count) {
    bool any_is_new = false;
    for (size_t i = 0; i < count; i++)
        any_is_new |= heaviest[i]->kernel->launches < ROUNDS_OF_A_LOOP;
    double share = 0;
    for (size_t i = 0, awaited = still_awaited(); i < awaited; i++)
        share += has_returned(variants[i]) ? 0 : variant_share(variants[i]);
    return any_is_new && share > SHARE_WORTH_WAITING;
}

uint64_t absence_loop_gap(const struct kernel *kernel) {
    uint64_t gap = kernel->longest_gap;
    /* While some are away, all that was launched since may be part of the same round. */
    for (size_t i = 0, count = still_awaited(); i < count; i++)
        gap = MAX(gap, has_returned(variants[i]) ? variants[i]->kernel->longest_gap
                                                 : (kernels_position() - since_position) / 2);
    return gap;
}
