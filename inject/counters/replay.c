#include "inject/counters/replay.h"

#include <math.h>

#include "common/clock.h"
#include "gpu/driver.h"
#include "inject/activity.h"
#include "inject/counters/counters.h"
#include "inject/counters/profiler.h"
#include "inject/spool.h"
#include "inject/untraced.h"

static const int64_t PASSES_NS = 160 * NS_PER_MS;

static bool has_worked, is_impossible;

static const char ADVICE[] =
    "so each needs about ten launches; `--cupti DIR` can load CUPTI 13.0 or 13.1";

/* A try that fails costs the launch its time, so one that is known to fail is not made. */
bool replay_is_possible(void) {
    static int version;
    if (!version)
        driver.cuDriverGetVersion(&version);
    if (!is_impossible && cupti.version < 1300 && version >= 13000) {
        spool_notice(false,
                     "For hardware counters, CUPTI 12 does not replay kernels on this driver, %s.",
                     ADVICE);
        is_impossible = true;
    }
    return !is_impossible;
}

static bool lacks(const struct reading *reading, enum counter counter) {
    return reading->offered[counter] && isnan(reading->values[counter]);
}

/* CUPTI 13.2 on driver 580 can stop short. */
static struct error *check_whole(const struct reading *reading) {
    if (!lacks(reading, COUNTER_DURATION) && !lacks(reading, COUNTER_DRAM_READ))
        return NULL;
    return error_create(ERROR_OTHER, "CUPTI left out some passes of a launch");
}

static struct error *read_replay(struct reading *reading) {
    struct error *error = profiler_read(0, reading) ?: check_whole(reading);
    has_worked |= !error;
    is_impossible = !has_worked;
    if (!is_impossible)
        return error;
    CLEANUP(error_destroy_at) struct error *cause = error;
    return error_create(ERROR_OTHER, "this CUPTI does not replay kernels (%s), %s", cause->message,
                        ADVICE);
}

int64_t replay_cost_ns(const struct attempt *attempt) {
    int64_t duration_ns =
        attempt->variant ? attempt->variant->duration_ns : kernel_longest_ns(attempt->kernel);
    return profiler_start_cost_ns(attempt->launch->context, SESSION_REPLAY) + PASSES_NS +
           PATCHED_SLOWDOWN * duration_ns;
}

struct error *replay_enter(const struct attempt *attempt) {
    if (attempt->variant)
        attempt->variant->replayed = true;
    TRY(profiler_start(attempt->launch->context, SESSION_REPLAY));
    /* CUPTI would wait for ever for the times of its record, and reuse no later record's room: the
     * program would grow by 32 bytes a launch, and each flush would take longer. */
    attempt_leave_trace(attempt);
    attempt->thread->counting = COUNTING_BY_REPLAY;
    return NULL;
}

static void file(const struct attempt *attempt, const struct reading *reading,
                 const struct counted_launch *launch) {
    struct variant *variant = attempt->variant;
    if (variant && !attempt->kernel->plan &&
        !durations_agree(variant->duration_ns, launch->duration_ns))
        variant_missed(variant, launch->duration_ns);
    if (!attempt->kernel->plan &&
        !(variant && durations_agree_with_replay(variant->duration_ns, launch->duration_ns)))
        variant = kernel_variant_taking(attempt->kernel, launch->duration_ns);
    if (variant && !attempt->kernel->plan &&
        variant_share_measurement(variant, launch->duration_ns, reading->values[COUNTER_ISSUED]))
        return;
    struct measurement *measurement = variant ? variant_measurement(variant) : NULL;
    if (!measurement || variant->complete)
        return;
    /* One launch's counters are better than a part of them from several. */
    *measurement = (struct measurement){.id = measurement->id};
    measurement_add(measurement, reading, launch);
    variant_review(variant, true);
}

struct error *replay_exit(const struct attempt *attempt, bool launched) {
    int64_t end_ns = clock_now_ns();
    struct reading reading;
    struct error *error = profiler_stop(&(bool){0});
    if (!error && launched)
        error = read_replay(&reading);
    activity_pause_kernels(false);
    if (!launched)
        return error;
    struct counted_launch launch = {attempt->launch->correlation, attempt->ordinal,
                                    untraced_shape(attempt->launch)};
    if (!error && reading.values[COUNTER_DURATION] > 0)
        launch.duration_ns = (int64_t)reading.values[COUNTER_DURATION];
    attempt_write_launch(attempt, &launch, end_ns);
    if (launch.shape && launch.duration_ns)
        file(attempt, &reading, &launch);
    return error;
}
