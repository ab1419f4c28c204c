#include "inject/counters/profiler.h"

#include <math.h>
#include <stdatomic.h>

#include "common/clock.h"

#include "inject/contexts.h"
#include "inject/recording.h"

static const int64_t FIRST_START_NS = 900 * NS_PER_MS, SWITCH_NS = 200 * NS_PER_MS,
                     PASS_NS = 30 * NS_PER_MS;

static struct chip {
    struct metric_set *sets[SESSION_PATCHED + 1];
    enum counter counters[SESSION_PATCHED + 1][COUNTER_COUNT]; /* What each was asked for. */
    bool offered[COUNTER_COUNT];
    bool has_sparsity;
} * chips[DRIVER_MAX_DEVICES];

static struct {
    _Atomic enum session kind;
    const struct chip *chip;
    struct range_session session;
} now;

static atomic_bool used;
static bool is_hooked;

static struct error *schedule(struct chip *chip, const char *chip_name, enum session session) {
    const char *names[COUNTER_COUNT];
    size_t count = 0;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (!session_collects(session, counter))
            continue;
        chip->counters[session][count] = counter;
        names[count++] = counter_table[counter].metric;
    }
    TRY(metric_set_create(CUPTI_PROFILER_TYPE_RANGE_PROFILER, chip_name, NULL, names, count,
                          &chip->sets[session]));
    const struct metric_set *set = chip->sets[session];
    for (size_t i = 0; i < set->count; i++)
        chip->offered[chip->counters[session][set->positions[i]]] = true;
    return set->count ? NULL : error_create(ERROR_OTHER, "%s has none of the counters", chip_name);
}

static struct error *find_chip(int device, const struct chip **out) {
    struct chip **slot = &chips[(unsigned)device % DRIVER_MAX_DEVICES];
    if (!*slot) {
        const char *name;
        TRY(metric_chip_name(device, &name));
        AUTO_FREE struct chip *chip = calloc(1, sizeof *chip);
        if (!chip)
            return error_from_errno("cannot schedule counters");
        for (enum session session = SESSION_REPLAY; session <= SESSION_PATCHED; session++)
            TRY(schedule(chip, name, session));
        int major = 0;
        driver.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
        chip->has_sparsity = major >= 8;
        *slot = TAKE(chip);
    }
    *out = *slot;
    return NULL;
}

void profiler_end(void) {
    range_session_end(&now.session);
    now.kind = SESSION_NONE;
}

void profiler_retire(void) {
    profiler_end();
    is_hooked = is_hooked && !metric_hooks_remove();
}

static struct error *begin(CUcontext context, enum session session) {
    profiler_end();
    TRY(is_hooked ? NULL : metric_hooks_install());
    is_hooked = true;
    TRY(find_chip(contexts_device(context), &now.chip));
    now.kind = session;
    return range_session_begin(&now.session, context, now.chip->sets[session],
                               session == SESSION_HARDWARE ? RANGE_SESSION_MAX_RANGES : 1,
                               session == SESSION_REPLAY);
}

static bool is_current(CUcontext context, enum session session) {
    return now.kind == session && now.session.context == context;
}

int64_t profiler_start_cost_ns(CUcontext context, enum session session) {
    return is_current(context, session) ? PASS_NS : used ? SWITCH_NS : FIRST_START_NS;
}

bool profiler_was_used(void) {
    return used;
}

enum session profiler_session(void) {
    return now.kind;
}

struct error *profiler_start(CUcontext context, enum session session) {
    bool is_new = !is_current(context, session);
    used = true;
    struct error *error =
        (is_new ? begin(context, session) : NULL) ?: range_session_start(&now.session);
    /* A session loads more libraries, whose exit handlers must not run before ours. */
    if (is_new)
        recording_finish_before_exit();
    /* After a failed start, launches would block with nothing counting them. */
    if (error)
        profiler_end();
    return error;
}

struct error *profiler_push(unsigned range) {
    return range_session_push(&now.session, range);
}

struct error *profiler_pop(void) {
    return range_session_pop(&now.session);
}

struct error *profiler_stop(bool *was_last) {
    return range_session_stop(&now.session, was_last);
}

static void correct(struct reading *reading) {
    /* CUPTI's tensor peaks are for sparse matrices, which FP64 does not have. */
    static const enum counter sparse_peaks[] = {COUNTER_TENSOR_FP16_PEAK, COUNTER_TENSOR_BF16_PEAK,
                                                COUNTER_TENSOR_TF32_PEAK, COUNTER_TENSOR_FP8_PEAK,
                                                COUNTER_TENSOR_INT8_PEAK};
    for (size_t i = 0; i < COUNT_OF(sparse_peaks) && now.chip->has_sparsity; i++)
        reading->values[sparse_peaks[i]] /= 2;
    /* A clock is cycles over the time of the first pass, and ranges take another time in each. */
    for (size_t i = 0; i < COUNTER_COUNT && now.session.passes_run > 1; i++)
        if (counter_is_clock(i))
            reading->values[i] = NAN;
    /* The code that times a traced kernel makes one store of its own. Replay runs without it. */
    static const enum counter stores[] = {COUNTER_STORE_REQUESTS, COUNTER_STORE_SECTORS};
    for (size_t i = 0; i < COUNT_OF(stores) && now.kind == SESSION_HARDWARE; i++)
        reading->values[stores[i]] -= reading->values[stores[i]] >= 1;
}

struct error *profiler_read(unsigned range, struct reading *reading) {
    const struct metric_set *set = now.session.set;
    double values[COUNTER_COUNT];
    TRY(range_session_read(&now.session, range, values));
    reading->offered = now.chip->offered;
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        reading->values[i] = NAN;
    for (size_t i = 0; i < set->count; i++)
        reading->values[now.chip->counters[now.kind][set->positions[i]]] = values[i];
    correct(reading);
    return NULL;
}
