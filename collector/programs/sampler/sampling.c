#include "collector/programs/sampler/sampling.h"

#include "collector/programs/sampler/lifeline.h"
#include "collector/programs/sampler/session.h"
#include "common/clock.h"
#include "common/vec.h"
#include "gpu/device_lock.h"

/* A sample of a large GPU takes CUPTI up to 300 us to decode. This is no round number, so that
 * samples do not keep step with a loop that is timed by a clock. */
#define FIRST_INTERVAL_NS INT64_C(797300)
#define MAX_INTERVAL_NS (20 * NS_PER_MS)
#define RETRY_NS (100 * NS_PER_MS)

/* A turn is counted in busy time, and doubles with each round, because a switch leaves a gap. */
#define FIRST_TURN_NS (3 * NS_PER_S)
#define MAX_TURN_NS (48 * NS_PER_S)
enum { MINOR_SET_DIVISOR = 4 };

#define LOAD_WINDOW_NS NS_PER_S
#define MAX_LOAD 0.47
#define TARGET_LOAD 0.38

struct state {
    struct sampling *sampling;
    struct session_plan plan;
    uint8_t *availability;
    VEC(struct channel_set *) sets;
    channel_mask covered;
    bool has_all_sets;
    int64_t turn_ns, turn_end_ns;
};

static void state_clear(struct state *state) {
    VEC_FOREACH (set, &state->sets)
        channel_set_destroy(*set);
    VEC_FREE(&state->sets);
    free(state->availability);
}

/* Returns whether to go on. */
static bool rest(struct state *state, int64_t deadline_ns) {
    return spool_writer_flush(state->sampling->recorder.spool) == 0 &&
           lifeline_goes_on(state->sampling->uuid, deadline_ns);
}

/* Makes the sets one by one, as the rotation reaches them, so that sampling starts sooner. */
static struct error *add_set(struct state *state) {
    struct channel_set *set;
    TRY(channel_set_create(state->plan.chip, state->availability, state->covered, &set));
    state->has_all_sets = !set;
    if (set) {
        *VEC_ADD(&state->sets) = set;
        state->covered |= set->channels;
    }
    return NULL;
}

static struct error *begin_turn(struct state *state, int set_number) {
    if ((size_t)set_number == state->sets.count && !state->has_all_sets)
        TRY(add_set(state));
    if (!state->sets.count)
        return error_create(ERROR_OTHER, "CUPTI has no metrics to sample on %s", state->plan.chip);
    if ((size_t)set_number == state->sets.count) {
        set_number = 0;
        state->turn_ns *= state->turn_ns < MAX_TURN_NS ? 2 : 1;
    }
    state->plan.set_number = set_number;
    state->plan.set = state->sets.items[set_number];
    state->turn_end_ns =
        state->sampling->recorder.busy_ns + state->turn_ns / (set_number ? MINOR_SET_DIVISOR : 1);
    return NULL;
}

static void slow_down(struct state *state, double factor) {
    double interval_ns = (double)state->plan.interval_ns * factor;
    state->plan.interval_ns =
        interval_ns < MAX_INTERVAL_NS ? (int64_t)interval_ns : MAX_INTERVAL_NS;
}

/* Returns when another session is due, or with `*go_on` false. */
static struct error *run_session(struct state *state, bool *go_on) {
    struct recorder *recorder = &state->sampling->recorder;
    CLEANUP(session_destroy_at) struct session *session = NULL;
    TRY(session_create(&state->plan, &session));
    int64_t began_ns = clock_now_ns(), drain_ns = began_ns, window_ns = 0, window_cpu_ns = 0;
    for (;;) {
        *go_on = rest(state, drain_ns + session_drain_interval_ns(session));
        drain_ns = clock_now_ns();
        bool overflowed;
        TRY(session_drain(session, recorder, &overflowed));
        if (overflowed || !*go_on) {
            recorder_interrupt(recorder, GAP_OVERFLOW);
            if (overflowed && !*go_on)
                recorder_close_gap(recorder, clock_now_ns());
            slow_down(state, 1.25);
            return NULL;
        }
        if (recorder->busy_ns >= state->turn_end_ns) {
            recorder_interrupt(recorder, GAP_SWITCHING);
            return begin_turn(state, state->plan.set_number + 1);
        }
        /* Against the time sampled, since on a crowded machine the clock would flatter it. */
        int64_t now_ns = recorder->covered_ns, cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
        if (now_ns <= began_ns || now_ns - window_ns < LOAD_WINDOW_NS)
            continue;
        double load = (double)(cpu_ns - window_cpu_ns) / (double)(now_ns - window_ns);
        if (window_ns && load > MAX_LOAD && state->plan.interval_ns < MAX_INTERVAL_NS) {
            recorder_interrupt(recorder, GAP_SWITCHING);
            slow_down(state, load / TARGET_LOAD);
            return NULL;
        }
        window_ns = now_ns;
        window_cpu_ns = cpu_ns;
    }
}

/* A device has room for one sampler. Returns false if the run ended before this one's turn. */
static bool wait_for_device(struct state *state) {
    if (device_lock_try(state->plan.device))
        return true;
    recorder_interrupt(&state->sampling->recorder, GAP_SHARED);
    spool_writer_notice(
        state->sampling->recorder.spool, false,
        "Another gpuprof run held this GPU's counters. If that run sampled them too, "
        "`gpuprof merge` of both captures gives values for the kernels of both.");
    while (rest(state, clock_now_ns() + RETRY_NS))
        if (device_lock_try(state->plan.device))
            return true;
    return false;
}

/* It lets CUPTI schedule metrics for chips newer than itself. Others do without. */
static uint8_t *read_availability(int device) {
    CUPTI_PARAMS(CUpti_PmSampling_GetCounterAvailability_Params, ask,
                 .deviceIndex = (size_t)device);
    CLEANUP(error_destroy_at)
    struct error *error = CUPTI_CALL(PmSamplingGetCounterAvailability, &ask);
    AUTO_FREE uint8_t *image = NEW(uint8_t, ask.counterAvailabilityImageSize);
    ask.pCounterAvailabilityImage = image;
    error = error ?: CUPTI_CALL(PmSamplingGetCounterAvailability, &ask);
    return error ? NULL : TAKE(image);
}

/* A first session that starts on a busy GPU counts too few warps, and later ones do not. */
static struct error *warm_up(const struct session_plan *plan) {
    CLEANUP(session_destroy_at) struct session *session = NULL;
    return session_create(plan, &session);
}

struct error *sampling_run(struct sampling *sampling) {
    CLEANUP(state_clear)
    struct state state = {sampling, .turn_ns = FIRST_TURN_NS,
                          .plan = {.device = sampling->device, .interval_ns = FIRST_INTERVAL_NS}};
    bool go_on = wait_for_device(&state);
    if (!go_on)
        return NULL;
    TRY(metric_chip_name(sampling->device, &state.plan.chip));
    CLEANUP(error_destroy_at) struct error *unknown_chip = begin_turn(&state, 0);
    if (unknown_chip) {
        state.availability = read_availability(sampling->device);
        TRY(begin_turn(&state, 0));
    }
    TRY(warm_up(&state.plan));
    while (go_on)
        TRY(run_session(&state, &go_on));
    return NULL;
}
