#include "inject/counters/counters.h"

#include "common/clock.h"
#include "inject/contexts.h"
#include "inject/counters/budget.h"
#include "inject/counters/cycle.h"
#include "inject/counters/desertion.h"
#include "inject/counters/gate.h"
#include "inject/counters/plan.h"
#include "inject/counters/policy.h"
#include "inject/counters/profiler.h"
#include "inject/counters/quiet.h"
#include "inject/counters/replay.h"
#include "inject/counters/watch.h"
#include "inject/hot.h"
#include "inject/selection.h"
#include "inject/settings.h"
#include "inject/spool.h"
#include "inject/thread.h"

enum { MAX_FAILURES = 3 };
/* An open session keeps other tools from the counters, and CUPTI's hooks in every launch. So that
 * of replays is ended once this many launches have not needed it. */
enum { IDLE_LAUNCHES = 1000 };
static const int64_t HOLD_PATIENCE_NS = 2 * NS_PER_S;

static bool enabled;
static atomic_bool stopped, unavailable, finished;
static atomic_bool session_is_broken; /* To be ended at the next launch. */
static _Atomic uint64_t idle_position = UINT64_MAX;
static struct attempt attempt;

void counters_start(void) {
    enabled = settings.counters == COUNTERS_AUTO || settings.counters == COUNTERS_ALL;
    if (enabled && settings.like)
        plan_load(settings.like);
    if (enabled && !driver.cuCtxRecordEvent) {
        spool_notice(false, "Hardware counters are missing: they need NVIDIA driver 555 or newer.");
        stopped = unavailable = true;
    }
}

/* An error before any launch was counted means that none will be. */
static void handle(struct error *error, bool may_retry) {
    static unsigned failures;
    if (!error)
        return;
    if (failures++ == 0)
        spool_notice(false, "%s: %s.",
                     may_retry ? "Some hardware counters are missing"
                               : "Hardware counters are missing",
                     error->message);
    error_destroy(error);
    error_destroy(cycle_abandon(false));
    if (attempt.kernel)
        attempt.kernel->refusal = SKIP_FAILED;
    session_is_broken = true;
    if (!may_retry || failures >= MAX_FAILURES)
        stopped = unavailable = true;
}

struct kernel *counters_find(const struct launch *launch) {
    return enabled ? kernel_find(launch->name, contexts_device(launch->context), &launch->size)
                   : NULL;
}

void counters_call_enter(struct thread *thread) {
    if (LIKELY(enabled || settings.source == SOURCE_MEMORY))
        gate_pass(thread);
}

static bool session_should_end(void) {
    return session_is_broken ||
           kernels_position() >= atomic_load_explicit(&idle_position, memory_order_relaxed);
}

static void end_session(void) {
    profiler_retire();
    session_is_broken = false;
    idle_position = UINT64_MAX;
}

static void end_spent_session(void) {
    if (profiler_session() != SESSION_REPLAY)
        idle_position = UINT64_MAX;
    if (session_should_end() && quiet_reach())
        end_session();
}

void counters_uncountable_enter(struct thread *thread) {
    if (finished || !desertion_is_due() || !gate_hold(thread, 0))
        return;
    budget_begin();
    if (desertion_try()) {
        attempt.kernel = NULL;
        handle(cycle_abandon(true), true);
        end_session();
    }
    budget_end(thread->id);
    gate_release();
}

static COLD void try_counting(struct thread *thread, uint32_t ordinal, uint32_t nth,
                              bool interested, bool has_work) {
    static bool any_started;
    if (quiet_is_resting() || !gate_hold(thread, 0))
        return;
    budget_begin();
    quiet_lose();
    end_spent_session();
    attempt = (struct attempt){&thread->launch, &thread->counters, thread->counters.kernel,
                               .ordinal = ordinal};
    if (has_work && !session_is_broken)
        handle(policy_enter(&attempt, interested, nth), any_started);
    if (thread->counters.counting == COUNTING_BY_REPLAY)
        idle_position = kernels_position() + IDLE_LAUNCHES;
    if (thread->counters.counting) {
        any_started = true;
        return;
    }
    end_spent_session();
    budget_end(thread->id);
    gate_release();
}

void counters_launch_enter(struct thread *thread) {
    struct kernel *kernel = thread->counters.kernel;
    if (UNLIKELY(!kernel))
        return;
    uint32_t ordinal = kernel_launched(kernel), nth = 0;
    bool chosen =
        LIKELY(kernel->named && !kernel->communicates && ordinal >= settings.launch_skip &&
               selection_has_range(thread->launch.in_chosen_range));
    if (chosen) {
        nth = atomic_load_explicit(&kernel->chosen_launches, memory_order_relaxed);
        atomic_store_explicit(&kernel->chosen_launches, nth + 1, memory_order_relaxed);
    }
    bool interested = chosen && policy_is_interested(kernel, nth);
    bool has_work = UNLIKELY(interested || cycle_is_due(kernels_position())) && !stopped;
    if (has_work || UNLIKELY(session_should_end()))
        try_counting(thread, ordinal, nth, interested, has_work);
}

static COLD void end_counting(struct thread *thread, bool launched) {
    struct thread_counters *state = &thread->counters;
    handle((state->counting == COUNTING_BY_REPLAY ? replay_exit : cycle_exit)(&attempt, launched),
           true);
    state->counting = COUNTING_NOTHING;
    state->blocking = false;
    budget_end(thread->id);
    gate_release();
}

void counters_call_exit(struct thread *thread, CUresult result) {
    if (thread->counters.counting)
        end_counting(thread, result == CUDA_SUCCESS);
    gate_leave(thread);
}

void counters_interrupt(struct thread *thread) {
    if (!profiler_was_used() || finished || !gate_hold(thread, HOLD_PATIENCE_NS))
        return;
    budget_begin();
    attempt.kernel = NULL;
    if (cycle_is_running())
        handle(cycle_abandon(gate_drain(HOLD_PATIENCE_NS) && contexts_wait_idle(HOLD_PATIENCE_NS)),
               true);
    profiler_end();
    budget_end(thread->id);
    gate_release();
}

void counters_finish(int64_t patience_ns) {
    stopped = finished = true;
    if (!gate_hold(NULL, HOLD_PATIENCE_NS))
        return;
    attempt.kernel = NULL;
    handle(cycle_abandon(contexts_wait_idle(patience_ns)), true);
    gate_release();
}

void counters_resume(void) {
    stopped = unavailable;
    finished = false;
}

struct kernel *counters_shape_added(uint32_t shape, const struct shape_key *key, const char *name) {
    struct launch_size size = {.dynamic_shared_bytes = key->dynamic_shared_bytes};
    memcpy(size.grid, key->grid, sizeof size.grid);
    memcpy(size.block, key->block, sizeof size.block);
    struct kernel *kernel = enabled ? kernel_find(name, (int)key->device, &size) : NULL;
    if (kernel)
        kernel_add_shape(kernel, shape);
    else if (settings.counters != COUNTERS_SAMPLED)
        SPOOL_PUT(RECORD_SKIP, record_skip, .shape = shape,
                  .reason = enabled ? SKIP_BUDGET : SKIP_OFF);
    return kernel;
}

bool counters_own_kernel(const char *name) {
    return profiler_was_used() && strcmp(name, "WaitNs") == 0;
}

void counters_kernel_ran(struct kernel *kernel, struct record_kernel *record) {
    if (record->graph)
        return;
    watch_inspect(record);
    kernel_ran(kernel, record->end_ns - record->start_ns, record->flags & LAUNCH_COUNTED);
}

void counters_launch_written(void) {
    watch_record_written();
}

static enum skip_reason explain(const struct kernel *kernel) {
    if (kernel->communicates)
        return SKIP_COMMUNICATION;
    if (!kernel->launches)
        return SKIP_GRAPH;
    if (!kernel->chosen_launches)
        return SKIP_NOT_CHOSEN;
    if (kernel->times_waited)
        return SKIP_MAY_WAIT;
    return unavailable ? SKIP_UNAVAILABLE : kernel->polls ? SKIP_POLLS : kernel->refusal;
}

void counters_report(void) {
    kernels_report(explain);
}
