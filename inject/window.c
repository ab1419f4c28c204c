#include "inject/window.h"

#include <sched.h>
#include <stdatomic.h>

#include "common/clock.h"
#include "inject/activity.h"
#include "inject/settings.h"
#include "inject/spool.h"

static atomic_bool is_open, requested, ever_requested;
static atomic_flag updating = ATOMIC_FLAG_INIT;
static _Atomic int64_t closed_ns;                   /* 0 until it first closes. */
static _Atomic int64_t opened_ns, closed_before_ns; /* The last opening, and the closing before. */
static _Atomic int64_t first_open_ns;               /* Where --duration counts from. */

bool window_is_limited(void) {
    return settings.delay_ns || settings.duration_ns >= 0 || settings.profiler_api;
}

bool window_is_open(void) {
    return atomic_load_explicit(&is_open, memory_order_relaxed);
}

bool window_touches(int64_t start_ns) {
    return !window_is_limited() || is_open || start_ns < closed_ns;
}

bool window_holds(int64_t time_ns) {
    return !window_is_limited() ||
           (window_touches(time_ns) && (time_ns >= opened_ns || time_ns < closed_before_ns));
}

static bool should_be_open(int64_t now_ns) {
    int64_t earliest_ns = settings.run_start_ns + settings.delay_ns;
    if (!spool_is_open() || now_ns < earliest_ns || (settings.profiler_api && !requested))
        return false;
    first_open_ns = first_open_ns ?: settings.profiler_api ? now_ns : earliest_ns;
    return settings.duration_ns < 0 || now_ns < first_open_ns + settings.duration_ns;
}

bool window_is_over(void) {
    return !is_open && first_open_ns && settings.duration_ns >= 0 &&
           clock_now_ns() >= first_open_ns + settings.duration_ns;
}

static void record_gap(int64_t now_ns) {
    if (window_is_limited())
        spool_span(SPAN_NOT_RECORDING, 0, closed_ns ?: settings.process_start_ns, now_ns);
}

static void update(void) {
    int64_t now_ns = clock_now_ns();
    bool open = should_be_open(now_ns);
    if (open == is_open)
        return;
    /* Calls are recorded for longer than GPU work is, so that all work has its call. */
    if (open) {
        record_gap(now_ns);
        closed_before_ns = closed_ns;
        opened_ns = now_ns;
        is_open = true;
        activity_trace(true);
    } else {
        activity_trace(false);
        closed_ns = now_ns;
        is_open = false;
    }
}

void window_update(void) {
    if (atomic_flag_test_and_set(&updating))
        return;
    update();
    atomic_flag_clear(&updating);
}

void window_request(bool open) {
    requested = open;
    ever_requested |= open;
    /* The other updater may be inside CUPTI, so do not wait for ever: the next tick catches up. */
    int64_t deadline_ns = clock_now_ns() + NS_PER_S;
    while (atomic_flag_test_and_set(&updating)) {
        if (clock_now_ns() > deadline_ns)
            return;
        sched_yield();
    }
    update();
    atomic_flag_clear(&updating);
}

void window_finish(void) {
    if (is_open)
        return;
    int64_t now_ns = clock_now_ns();
    record_gap(now_ns);
    closed_ns = now_ns;
}

void window_explain(void) {
    if (opened_ns || !window_is_limited())
        return;
    spool_notice(false, "The window of capture never opened in a process that %s.",
                 settings.profiler_api && !ever_requested
                     ? "did not call cudaProfilerStart, which --profiler-api waits for"
                 : first_open_ns ? "started CUDA after --duration had run out"
                                 : "did its work before --delay had passed");
}
