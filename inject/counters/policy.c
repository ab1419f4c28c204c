#include "inject/counters/policy.h"

#include <sys/param.h>

#include "common/clock.h"
#include "gpu/device_lock.h"
#include "inject/counters/absence.h"
#include "inject/counters/budget.h"
#include "inject/counters/counters.h"
#include "inject/counters/cycle.h"
#include "inject/counters/plan.h"
#include "inject/counters/profiler.h"
#include "inject/counters/quiet.h"
#include "inject/counters/replay.h"
#include "inject/hazards.h"
#include "inject/hot.h"
#include "inject/settings.h"
#include "inject/spool.h"

static const int64_t FIRST_LAUNCHES_NS = NS_PER_S, LOOKING_NS = 300 * NS_PER_MS,
                     RETHINK_NS = 100 * NS_PER_MS;
enum { LAST_CHECKPOINT = 64, FEW_TO_REPLAY = 4, TRIES = 64, MAX_RESTS = 10 };

static int64_t first_launches_start_ns = -1, looking_ns;
static _Atomic int64_t broke_until_ns;

/* Activity records come too late for a program that launches a kernel ten times and ends. So at
 * launches 1, 2, 3, 4, 6, 8, 12 and so on, the earlier ones are waited for. */
static bool is_checkpoint(uint32_t nth) {
    return nth && nth <= LAST_CHECKPOINT && nth >> __builtin_ctz(nth) <= 3;
}

bool policy_is_interested(const struct kernel *kernel, uint32_t nth) {
    if (UNLIKELY(kernel->plan))
        return plan_progress(kernel->plan) == PLAN_OPEN;
    if (UNLIKELY(nth == 0 || is_checkpoint(nth)))
        return true;
    return UNLIKELY(atomic_load_explicit(&kernel->wanted, memory_order_relaxed)) &&
           (nth >= kernel->rests_until || cycle_awaits_launches()) &&
           (kernel->refusal != SKIP_BUDGET || clock_now_ns() > broke_until_ns);
}

/* Each try holds the gate, which stalls the launches of all other threads. A duration that comes at
 * random is wanted for ever and never predicted, so tries come in bursts, ever further apart. */
static void note_try_in_vain(struct kernel *kernel, uint32_t nth) {
    if (++kernel->tries_in_vain % TRIES == 0)
        kernel->rests_until = nth + (TRIES << MIN(kernel->tries_in_vain / TRIES * 2, MAX_RESTS));
}

static void look(const struct attempt *attempt) {
    if (!kernel_has_unseen(attempt->kernel, attempt->ordinal) || !budget_allows(0, 0) ||
        (looking_ns > LOOKING_NS && budget_applies()))
        return;
    int64_t before_ns = budget_spent_ns();
    if (!quiet_reach())
        attempt->kernel->refusal = SKIP_GPU_BUSY;
    looking_ns += budget_spent_ns() - before_ns;
}

static bool may_replay(const struct attempt *attempt) {
    return !(attempt->variant && attempt->variant->replayed) && replay_is_possible() &&
           (settings.counters == COUNTERS_ALL ||
            hazards_none(attempt->launch, kernel_longest_ns(attempt->kernel) > 0));
}

static bool affords(const struct attempt *attempt, int64_t cost_ns, double share) {
    if (budget_allows(cost_ns, share))
        return true;
    attempt->kernel->refusal = SKIP_BUDGET;
    broke_until_ns = clock_now_ns() + RETHINK_NS;
    return false;
}

static bool gets_device(const struct attempt *attempt) {
    static bool told;
    if (!quiet_reach()) {
        attempt->kernel->refusal = SKIP_GPU_BUSY;
        return false;
    }
    if (device_lock_try(attempt->kernel->device))
        return true;
    if (!told)
        spool_notice(false, "Processes that share a GPU cannot read its counters at once, so only "
                            "the first to ask got them.");
    told = true;
    attempt->kernel->refusal = SKIP_UNAVAILABLE;
    quiet_rest(NS_PER_S);
    return false;
}

/* Nothing is known of it yet. After the first second, only a program that has not begun to loop
 * gets more of these. Starting the profiler does not count against that second. */
static struct error *first_launch(const struct attempt *attempt) {
    if (!may_replay(attempt))
        return NULL;
    bool in_first_second = first_launches_start_ns < 0 ||
                           budget_spent_ns() - first_launches_start_ns < FIRST_LAUNCHES_NS;
    if (budget_applies() && !in_first_second && !kernels_are_all_new()) {
        attempt->kernel->refusal = SKIP_BUDGET;
        return NULL;
    }
    if (!affords(attempt, replay_cost_ns(attempt), in_first_second) || !gets_device(attempt))
        return NULL;
    struct error *error = replay_enter(attempt);
    if (first_launches_start_ns < 0)
        first_launches_start_ns = budget_spent_ns();
    return error;
}

static struct error *start_cycle(const struct attempt *attempt) {
    cycle_begin(attempt);
    return cycle_enter(attempt);
}

static struct error *later_launch(struct attempt *attempt) {
    double share = variant_share(attempt->variant);
    if (!kernels_are_settled() && budget_applies())
        return NULL;
    if (!affords(attempt, 0, share))
        return NULL;
    /* A cycle costs as much as a few replays, however many kernels it counts. */
    struct variant *ranked[FEW_TO_REPLAY + 1];
    size_t wanted = kernels_rank(attempt->kernel->device, absence_loop_gap(attempt->kernel), ranked,
                                 COUNT_OF(ranked));
    if ((wanted <= FEW_TO_REPLAY || !budget_applies()) &&
        budget_allows(replay_cost_ns(attempt), share) && may_replay(attempt))
        return gets_device(attempt) ? replay_enter(attempt) : NULL;
    if (budget_applies() && absence_postpones_cycle(ranked, wanted)) {
        attempt->is_postponed = true;
        return NULL;
    }
    return affords(attempt, cycle_cost_ns(attempt), share) && gets_device(attempt)
               ? start_cycle(attempt)
               : NULL;
}

static struct error *planned_launch(const struct attempt *attempt, bool at_once) {
    if (!gets_device(attempt))
        return NULL;
    return at_once && may_replay(attempt) ? replay_enter(attempt) : start_cycle(attempt);
}

struct error *policy_enter(struct attempt *attempt, bool interested, uint32_t nth) {
    struct kernel *kernel = attempt->kernel;
    bool at_once = false;
    if (interested && hazards_polls(attempt->launch))
        kernel->polls = true;
    if (interested && kernel->plan) {
        attempt->variant = plan_variant(kernel->plan, attempt->ordinal, &at_once);
    } else if (interested) {
        if (is_checkpoint(nth) || nth == 0)
            look(attempt);
        attempt->variant = kernel_wanted_variant(kernel, attempt->ordinal);
    }
    TRY(cycle_enter(attempt));
    if (cycle_is_running() || !interested || (attempt->variant && attempt->variant->settled))
        return NULL;
    if (kernel->plan)
        return attempt->variant ? planned_launch(attempt, at_once) : NULL;
    if (nth == 0)
        return first_launch(attempt);
    TRY(attempt->variant ? later_launch(attempt) : NULL);
    if (!attempt->thread->counting && !cycle_is_running() && !attempt->is_postponed)
        note_try_in_vain(kernel, nth);
    return NULL;
}
