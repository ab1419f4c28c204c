#include "inject/counters/budget.h"

#include "common/clock.h"
#include "inject/settings.h"
#include "inject/spool.h"

static const int64_t DEFAULT_NS = 5 * NS_PER_S, SHORTEST_SPAN_NS = 20 * NS_PER_US;
enum { DEFAULT_PERCENT = 5 };

static int64_t spent_ns, begin_ns;

void budget_begin(void) {
    begin_ns = clock_now_ns();
}

void budget_end(uint32_t thread) {
    int64_t end_ns = clock_now_ns();
    spent_ns += end_ns - begin_ns;
    if (end_ns - begin_ns >= SHORTEST_SPAN_NS)
        spool_span(SPAN_PROFILER_COUNTING, thread, begin_ns, end_ns);
}

void budget_forgive(int64_t time_ns) {
    spent_ns -= time_ns;
}

int64_t budget_spent_ns(void) {
    return spent_ns + clock_now_ns() - begin_ns;
}

bool budget_applies(void) {
    return settings.counters != COUNTERS_ALL && !settings.like;
}

bool budget_allows(int64_t cost_ns, double share) {
    if (!budget_applies())
        return true;
    int64_t limit_ns = settings.budget_ns;
    if (limit_ns < 0)
        limit_ns = DEFAULT_NS +
                   (clock_now_ns() - settings.process_start_ns - spent_ns) / 100 * DEFAULT_PERCENT;
    double usable = share >= BUDGET_HEAVY_SHARE ? 1 : share >= 0.003 ? 0.78 : 0.55;
    return budget_spent_ns() + cost_ns <= limit_ns * usable;
}
