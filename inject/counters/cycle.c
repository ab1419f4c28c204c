#include "inject/counters/cycle.h"

#include <sys/param.h>

#include "common/clock.h"
#include "inject/activity.h"
#include "inject/contexts.h"
#include "inject/counters/absence.h"
#include "inject/counters/budget.h"
#include "inject/counters/counters.h"
#include "inject/counters/profiler.h"
#include "inject/counters/quiet.h"
#include "inject/counters/watch.h"
#include "inject/settings.h"

/* The rest of the ranges are for second tries. */
enum {
    MAX_TARGETS = RANGE_SESSION_MAX_RANGES - 8,
    MAX_MISSES = 4,
    MAX_CYCLES = 4,
    MAX_TIMES_WAITED = 2
};
static const int64_t PASSES_NS = 400 * NS_PER_MS, RANGE_NS = 2 * NS_PER_MS,
                     PATCH_NS = 60 * NS_PER_MS;
static const int64_t FINISH_PATIENCE_NS = 10 * NS_PER_MS;

struct target {
    struct variant *variant;
    int range; /* -1 until it needs one. One that has counted the wrong work is not used again. */
    unsigned misses;
    bool done;        /* In this pass. */
    bool stayed_away; /* From an earlier pass, so nothing waits for it any more. */
    struct counted_launch launch;
};

static struct cycle {
    enum session stage;
    CUcontext context;
    struct target targets[MAX_TARGETS], *current;
    size_t target_count;
    unsigned pass, ranges_used;
    bool pass_is_open, range_is_open;
    uint64_t pass_position, usual_gap;
} cycle;

static _Atomic uint64_t due_position = UINT64_MAX;

#define TARGET_FOREACH(target)                                                               \
    for (struct target *target = cycle.targets; target < cycle.targets + cycle.target_count; \
         target++)

bool cycle_is_running(void) {
    return cycle.stage != SESSION_NONE;
}

bool cycle_is_due(uint64_t position) {
    return position >= atomic_load_explicit(&due_position, memory_order_relaxed);
}

bool cycle_awaits_launches(void) {
    return atomic_load_explicit(&due_position, memory_order_relaxed) != UINT64_MAX;
}

int64_t cycle_cost_ns(const struct attempt *attempt) {
    return profiler_start_cost_ns(attempt->launch->context, SESSION_HARDWARE) + PASSES_NS;
}

static struct target *add_target(struct variant *variant) {
    if (cycle.target_count == MAX_TARGETS || !variant_measurement(variant))
        return NULL;
    cycle.targets[cycle.target_count] = (struct target){variant, .range = -1};
    return &cycle.targets[cycle.target_count++];
}

void cycle_begin(const struct attempt *attempt) {
    cycle = (struct cycle){SESSION_HARDWARE, attempt->launch->context,
                           .pass_position = kernels_position(),
                           .usual_gap = absence_loop_gap(attempt->kernel)};
    struct variant *ranked[MAX_TARGETS];
    size_t count =
        settings.like ? 0
                      : kernels_rank(attempt->kernel->device, cycle.usual_gap, ranked, MAX_TARGETS);
    for (size_t i = 0; i < count; i++)
        add_target(ranked[i]);
}

static bool needs_stage(const struct target *target) {
    const struct variant *variant = target->variant;
    const struct measurement *measurement = variant->measurement;
    if (variant->settled || target->misses >= MAX_MISSES)
        return false;
    if (cycle.stage == SESSION_PATCHED)
        return kernel_may_block(variant->kernel) && measurement->has[COUNTER_ISSUED] &&
               (target->misses < 2 || kernel_is_steady(variant->kernel)) &&
               measurement_needs_patching(measurement);
    return measurement_needs_hardware(measurement) &&
           (target->range >= 0 || cycle.ranges_used < RANGE_SESSION_MAX_RANGES);
}

static bool is_owed(const struct target *target) {
    return !target->done && needs_stage(target);
}

static bool is_awaited(const struct target *target) {
    return is_owed(target) && !target->stayed_away;
}

/* The position after which no target that is still owed this pass can be expected; 0 if none is. */
static uint64_t awaited_until(void) {
    uint64_t until = 0;
    TARGET_FOREACH (target) {
        if (!is_awaited(target))
            continue;
        uint64_t recurrence = kernel_recurrence(target->variant->kernel, cycle.usual_gap);
        uint64_t last = cycle.pass_position + recurrence * (1 + target->misses) + recurrence / 2;
        until = last > until ? last : until;
    }
    return until;
}

static struct error *close_pass(bool *was_last) {
    cycle.pass_is_open = false;
    TRY(profiler_stop(was_last));
    TARGET_FOREACH (target) {
        struct reading reading;
        if (!target->done)
            continue;
        TRY(profiler_read((unsigned)target->range, &reading));
        measurement_add(target->variant->measurement, &reading, &target->launch);
        variant_review(target->variant, false);
    }
    return NULL;
}

static struct error *end_range(void) {
    cycle.range_is_open = false;
    return profiler_pop();
}

static void note_absences(void) {
    struct variant *absent[MAX_TARGETS];
    size_t count = 0;
    TARGET_FOREACH (target)
        if (target->stayed_away && !target->variant->settled)
            absent[count++] = target->variant;
    absence_note(absent, count);
}

struct error *cycle_abandon(bool save) {
    struct error *error = save && cycle.range_is_open ? end_range() : NULL;
    if (!error && save && cycle.pass_is_open)
        error = close_pass(&(bool){0});
    /* Only a cycle that got to count a target uses up one of its tries. */
    TARGET_FOREACH (target)
        if (target->launch.correlation || target->misses)
            variant_review(target->variant, ++target->variant->cycles >= MAX_CYCLES);
    note_absences();
    cycle = (struct cycle){0};
    due_position = UINT64_MAX;
    return error;
}

static struct error *end_cycle(void) {
    struct error *error = cycle_abandon(true);
    profiler_retire();
    return error;
}

/* On to the next pass, the next stage or the end. The GPU is quiet. */
static struct error *advance(void) {
    bool stage_is_over = true, any_needs = false;
    if (cycle.pass_is_open)
        TRY(close_pass(&stage_is_over));
    TARGET_FOREACH (target) {
        target->stayed_away |= is_owed(target) && !settings.like;
        target->done = false;
        any_needs |= !target->stayed_away && needs_stage(target);
    }
    cycle.pass++;
    cycle.pass_position = kernels_position();
    if (!stage_is_over && any_needs)
        return NULL;
    if (cycle.stage == SESSION_PATCHED)
        return end_cycle();
    cycle.stage = SESSION_PATCHED;
    return NULL;
}

static struct error *enter_hardware(const struct attempt *attempt, struct target *target) {
    if (!cycle.pass_is_open)
        TRY(profiler_start(cycle.context, SESSION_HARDWARE));
    cycle.pass_is_open = true;
    if (target->range < 0)
        target->range = (int)cycle.ranges_used++;
    TRY(profiler_push((unsigned)target->range));
    cycle.range_is_open = true;
    watch_begin(attempt->launch->correlation);
    return NULL;
}

static struct error *enter_patched(const struct attempt *attempt) {
    TRY(profiler_start(cycle.context, SESSION_PATCHED));
    TRY(profiler_push(0));
    /* A kernel that is patched for tracing as well counts nothing. */
    attempt_leave_trace(attempt);
    return NULL;
}

/* Targets come in the order of their launches, so each leaves enough for the heavier ones that are
 * still owed. With that, even the lightest is worth finishing now: another cycle costs far more. */
static int64_t patching_cost_ns(const struct target *first) {
    double least_share = MAX(BUDGET_HEAVY_SHARE, variant_share(first->variant));
    int64_t cost_ns = 0;
    TARGET_FOREACH (target)
        if (target == first || (is_awaited(target) && variant_share(target->variant) > least_share))
            cost_ns += PATCH_NS + PATCHED_SLOWDOWN * target->variant->duration_ns;
    return cost_ns;
}

static struct error *count(const struct attempt *attempt, struct target *target) {
    struct variant *variant = target->variant;
    bool patched = cycle.stage == SESSION_PATCHED;
    int64_t cost_ns = patched ? patching_cost_ns(target) : RANGE_NS;
    if (!cycle.pass_is_open)
        cost_ns += profiler_start_cost_ns(cycle.context, cycle.stage);
    if (!budget_allows(cost_ns, 1)) {
        variant->kernel->refusal = SKIP_BUDGET;
        target->misses = MAX_MISSES;
        return NULL;
    }
    if (!quiet_reach()) {
        variant->kernel->refusal = SKIP_GPU_BUSY;
        return NULL;
    }
    TRY(patched ? enter_patched(attempt) : enter_hardware(attempt, target));
    cycle.current = target;
    attempt->thread->counting = COUNTING_IN_CYCLE;
    return NULL;
}

static struct target *find_target(const struct attempt *attempt) {
    if (!attempt->variant || attempt->launch->context != cycle.context)
        return NULL;
    TARGET_FOREACH (target)
        if (target->variant == attempt->variant)
            return target;
    /* One that comes late is still worth the passes that are left, if it is not for a plan. */
    bool may_join = cycle.stage == SESSION_HARDWARE && (cycle.pass == 0 || !settings.like);
    return may_join ? add_target(attempt->variant) : NULL;
}

struct error *cycle_enter(const struct attempt *attempt) {
    if (cycle.range_is_open) {
        if (!quiet_reach())
            return NULL;
        TRY(end_range());
    }
    while (cycle_is_running()) {
        struct target *target = find_target(attempt);
        if (target && is_owed(target)) {
            due_position = settings.like ? UINT64_MAX : 0;
            return count(attempt, target);
        }
        /* Under a plan, the listed launches alone say when a pass is over. */
        uint64_t until = settings.like ? attempt->variant ? 0 : UINT64_MAX - 1 : awaited_until();
        due_position = until + 1;
        if (kernels_position() <= until || !quiet_reach())
            return NULL;
        TRY(advance());
    }
    return NULL;
}

static void miss(struct target *target) {
    target->range = -1;
    target->misses++;
}

/* A measurement that keeps missing may start from another duration. */
static bool did_the_work(const struct target *target, int64_t duration_ns) {
    struct variant *variant = target->variant;
    int64_t lead_ns = variant->measurement->lead.duration_ns;
    bool is_usual = durations_agree(variant->duration_ns, duration_ns);
    if (lead_ns)
        return (is_usual ? durations_agree_counted : durations_agree)(lead_ns, duration_ns);
    return is_usual || !variant->duration_ns ||
           (target->misses >= 2 && variant_may_take(variant, duration_ns));
}

static struct error *exit_hardware(const struct attempt *attempt, struct target *target,
                                   bool launched) {
    struct kernel *kernel = attempt->kernel;
    int64_t start_ns = clock_now_ns(), longest_ns = kernel_longest_ns(kernel);
    if (!contexts_wait_idle(FINISH_PATIENCE_NS + 3 * longest_ns)) {
        /* It may be waiting for what this thread does next. The range is closed later. */
        watch_cancel();
        miss(target);
        kernel->refusal = SKIP_MAY_WAIT;
        if (++kernel->times_waited >= MAX_TIMES_WAITED)
            variant_review(target->variant, true);
        due_position = 0;
        return NULL;
    }
    budget_forgive(clock_now_ns() - start_ns);
    struct counted_launch launch = {attempt->launch->correlation, attempt->ordinal};
    target->done = launched && watch_collect(&launch) && did_the_work(target, launch.duration_ns);
    watch_cancel();
    if (target->done) {
        target->launch = launch;
    } else {
        miss(target);
        variant_missed(target->variant, launch.duration_ns);
    }
    return end_range();
}

static struct error *read_patched(struct reading *reading) {
    TRY(profiler_pop());
    TRY(profiler_stop(&(bool){0}));
    return profiler_read(0, reading);
}

static struct error *exit_patched(const struct attempt *attempt, struct target *target,
                                  bool launched) {
    int64_t end_ns = clock_now_ns();
    activity_pause_kernels(false);
    struct reading reading;
    struct error *error = read_patched(&reading);
    if (!launched) {
        error_destroy(error);
        return NULL;
    }
    struct measurement *measurement = target->variant->measurement;
    struct counted_launch launch = measurement->lead;
    launch.correlation = attempt->launch->correlation;
    launch.ordinal = attempt->ordinal;
    const struct launch_size *size = &attempt->launch->size;
    uint64_t warps = ((uint64_t)size->block[0] * size->block[1] * size->block[2] + 31) / 32 *
                     size->grid[0] * size->grid[1] * size->grid[2];
    /* Tensor kernels poll barriers, so their instructions say little of their work. */
    bool polls = measurement->values[COUNTER_TENSOR_ACTIVE].value >= 1;
    bool steady = kernel_is_steady(attempt->kernel);
    bool same = !error && ((polls && (steady || !target->misses)) ||
                           measurement_has_same_work(measurement, &reading, warps));
    /* Patching took its duration away. It has that of the same work, or the only one it shows. */
    if (!same && !steady)
        launch.duration_ns = 0;
    attempt_write_launch(attempt, &launch, end_ns);
    if (same) {
        measurement_add(measurement, &reading, &launch);
        variant_review(target->variant, false);
        target->launch = launch;
        target->done = true;
    } else {
        target->misses += 2;
    }
    return error;
}

struct error *cycle_exit(const struct attempt *attempt, bool launched) {
    return (cycle.stage == SESSION_PATCHED ? exit_patched : exit_hardware)(attempt, cycle.current,
                                                                           launched);
}
