#include "inject/counters/quiet.h"

#include "common/clock.h"
#include "inject/activity.h"
#include "inject/contexts.h"
#include "inject/counters/budget.h"
#include "inject/counters/gate.h"
#include "inject/counters/kernel.h"
#include "inject/settings.h"

static const int64_t PATIENCE_NS = 25 * NS_PER_MS, PLANNED_PATIENCE_NS = 250 * NS_PER_MS,
                     MOST_PATIENCE_NS = 5 * NS_PER_S;
enum { MAX_DOUBLINGS = 8 };

static bool quiet;
static unsigned failures;
static _Atomic int64_t rest_until_ns;

static int64_t patience_ns(void) {
    if (settings.counters == COUNTERS_ALL)
        return MOST_PATIENCE_NS;
    int64_t wait_ns =
        (settings.like ? PLANNED_PATIENCE_NS : PATIENCE_NS) + 2 * kernels_outstanding_ns();
    return wait_ns < MOST_PATIENCE_NS ? wait_ns : MOST_PATIENCE_NS;
}

bool quiet_reach(void) {
    if (quiet || quiet_is_resting() || contexts_any_capture())
        return quiet;
    int64_t start_ns = clock_now_ns(), wait_ns = patience_ns();
    quiet = gate_drain(wait_ns) && contexts_wait_idle(wait_ns);
    if (quiet) {
        budget_forgive(clock_now_ns() - start_ns);
        failures = 0;
    } else if (!settings.like) {
        failures += failures < MAX_DOUBLINGS;
        quiet_rest(PATIENCE_NS << failures);
    }
    activity_flush();
    return quiet;
}

void quiet_rest(int64_t time_ns) {
    rest_until_ns = clock_now_ns() + time_ns;
}

void quiet_lose(void) {
    quiet = false;
}

bool quiet_is_resting(void) {
    int64_t until_ns = rest_until_ns;
    return until_ns && clock_now_ns() < until_ns;
}
