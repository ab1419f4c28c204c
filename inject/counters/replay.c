#include "inject/counters/replay.h"

#include <math.h>

#include "common/clock.h"
#include "inject/activity.h"
#include "inject/counters/counters.h"
#include "inject/counters/profiler.h"
#include "inject/counters/watch.h"
#include "inject/thread.h"

static const int64_t PASSES_NS = 160 * NS_PER_MS;

/* On driver 580, CUPTI 12.6, 12.9 and 13.2 fail to replay the launch, and still count user ranges.
 */
static bool has_worked, is_impossible;

bool replay_is_possible(void) {
    return !is_impossible;
}

static bool lacks(const struct reading *reading, enum counter counter) {
    return reading->offered[counter] && isnan(reading->values[counter]);
}

/* CUPTI 13.2 on driver 580 can stop short, and the record then has the time of a patched pass. */
static struct error *check_whole(const struct reading *reading) {
    if (!lacks(reading, COUNTER_DURATION) && !lacks(reading, COUNTER_DRAM_READ))
        return NULL;
    watch_set_times(0, 0);
    return error_create(ERROR_OTHER, "CUPTI left out some passes of a launch");
}

static struct error *read_replay(struct reading *reading) {
    struct error *error = profiler_read(0, reading) ?: check_whole(reading);
    has_worked |= !error;
    is_impossible = !has_worked;
    if (!is_impossible)
        return error;
    CLEANUP(error_destroy_at) struct error *cause = error;
    return error_create(ERROR_OTHER,
                        "this CUPTI does not replay kernels (%s), so each needs about ten "
                        "launches; `--cupti DIR` can load CUPTI 13.0 or 13.1",
                        cause->message);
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
    watch_begin(attempt->launch->correlation);
    attempt->thread->counting = COUNTING_BY_REPLAY;
    attempt->thread->blocking = true;
    return NULL;
}

static void file(const struct attempt *attempt, const struct reading *reading,
                 const struct counted_launch *launch) {
    struct variant *variant = attempt->variant;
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
    if (!error && launched && !(error = read_replay(&reading)) &&
        reading.values[COUNTER_DURATION] > 0)
        watch_set_times(end_ns - (int64_t)reading.values[COUNTER_DURATION], end_ns);
    /* The record has no times, so only force delivers it; until then it holds back all later ones.
     */
    activity_flush_forced();
    struct counted_launch launch = {attempt->launch->correlation, attempt->ordinal};
    if (!error && launched && watch_collect(&launch))
        file(attempt, &reading, &launch);
    watch_cancel();
    return error;
}
