#include "inject/counters/profiler.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "common/clock.h"
#include "gpu/metric_set.h"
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

/* CUPTI keeps the addresses of the config and of the image until the session ends. */
static struct {
    enum session session;
    CUcontext context;
    CUpti_RangeProfiler_Object *object;
    const struct chip *chip;
    uint8_t *image;
    size_t image_size;
    unsigned passes_run; /* Since the image was cleared. */
    bool mid_rotation;
} now;

static atomic_bool used;

static bool collects(enum session session, enum counter counter) {
    enum counter_group group = counter_table[counter].group;
    if (group == COUNTER_GROUP_SAMPLED)
        return false;
    return session == SESSION_REPLAY ||
           (session == SESSION_PATCHED) == (group == COUNTER_GROUP_SASS);
}

static struct error *schedule(struct chip *chip, const char *chip_name, enum session session) {
    const char *names[COUNTER_COUNT];
    size_t count = 0;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (!collects(session, counter))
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

/* The session's context need not be the calling thread's. */
static void pop_context(const bool *pushed) {
    if (*pushed)
        driver.cuCtxPopCurrent(&(CUcontext){0});
}
#define IN_CONTEXT       \
    CLEANUP(pop_context) \
    __attribute__((unused)) const bool pushed = driver.cuCtxPushCurrent(now.context) == CUDA_SUCCESS
#define SESSION_PARAMS(name, variable, ...)                     \
    CUPTI_PARAMS(CUpti_RangeProfiler_##name##_Params, variable, \
                 .pRangeProfilerObject = now.object, __VA_ARGS__)

void profiler_end(void) {
    if (now.object) {
        IN_CONTEXT;
        SESSION_PARAMS(Disable, disable);
        cupti.RangeProfilerDisable(&disable);
    }
    free(now.image);
    memset(&now, 0, sizeof now);
}

static size_t range_capacity(void) {
    return now.session == SESSION_HARDWARE ? PROFILER_MAX_RANGES : 1;
}

static struct error *begin(CUcontext context, enum session session) {
    profiler_end();
    TRY(find_chip(contexts_device(context), &now.chip));
    now.context = context;
    now.session = session;
    IN_CONTEXT;
    CUPTI_PARAMS(CUpti_RangeProfiler_Enable_Params, enable, .ctx = context);
    TRY(CUPTI_CALL(RangeProfilerEnable, &enable));
    now.object = enable.pRangeProfilerObject;
    const struct metric_set *set = now.chip->sets[session];
    SESSION_PARAMS(GetCounterDataSize, size, .pMetricNames = set->names, .numMetrics = set->count,
                   .maxNumOfRanges = range_capacity(), .maxNumRangeTreeNodes = range_capacity());
    TRY(CUPTI_CALL(RangeProfilerGetCounterDataSize, &size));
    now.image_size = size.counterDataSize;
    return (now.image = calloc(now.image_size, 1)) ? NULL
                                                   : error_from_errno("cannot hold the counters");
}

static struct error *configure(void) {
    now.passes_run = 0;
    SESSION_PARAMS(CounterDataImage_Initialize, image, .counterDataSize = now.image_size,
                   .pCounterData = now.image);
    TRY(CUPTI_CALL(RangeProfilerCounterDataImageInitialize, &image));
    const struct metric_set *set = now.chip->sets[now.session];
    bool replay = now.session == SESSION_REPLAY;
    SESSION_PARAMS(SetConfig, config, .configSize = set->config_size, .pConfig = set->config,
                   .counterDataImageSize = now.image_size, .pCounterDataImage = now.image,
                   .range = replay ? CUPTI_AutoRange : CUPTI_UserRange,
                   .replayMode = replay ? CUPTI_KernelReplay : CUPTI_UserReplay,
                   .maxRangesPerPass = range_capacity(), .numNestingLevels = 1,
                   .minNestingLevel = 1, .targetNestingLevel = 1);
    return CUPTI_CALL(RangeProfilerSetConfig, &config);
}

static bool is_current(CUcontext context, enum session session) {
    return now.session == session && now.context == context;
}

int64_t profiler_start_cost_ns(CUcontext context, enum session session) {
    return is_current(context, session) ? PASS_NS : used ? SWITCH_NS : FIRST_START_NS;
}

bool profiler_was_used(void) {
    return used;
}

static struct error *start(CUcontext context, enum session session) {
    if (!is_current(context, session))
        TRY(begin(context, session));
    IN_CONTEXT;
    if (!now.mid_rotation)
        TRY(configure());
    SESSION_PARAMS(Start, params);
    return CUPTI_CALL(RangeProfilerStart, &params);
}

struct error *profiler_start(CUcontext context, enum session session) {
    bool is_new = !is_current(context, session);
    used = true;
    struct error *error = start(context, session);
    /* A session loads more libraries, whose exit handlers must not run before ours. */
    if (is_new)
        recording_finish_before_exit();
    /* After a failed start, launches would block with nothing counting them. */
    if (error)
        profiler_end();
    return error;
}

struct error *profiler_push(unsigned range) {
    static char names[PROFILER_MAX_RANGES][4];
    snprintf(names[range], sizeof names[range], "%u", range);
    IN_CONTEXT;
    SESSION_PARAMS(PushRange, push, .pRangeName = names[range]);
    return CUPTI_CALL(RangeProfilerPushRange, &push);
}

struct error *profiler_pop(void) {
    IN_CONTEXT;
    SESSION_PARAMS(PopRange, pop);
    return CUPTI_CALL(RangeProfilerPopRange, &pop);
}

struct error *profiler_stop(bool *was_last) {
    IN_CONTEXT;
    SESSION_PARAMS(Stop, stop);
    TRY(CUPTI_CALL(RangeProfilerStop, &stop));
    *was_last = stop.isAllPassSubmitted;
    now.mid_rotation = !*was_last;
    now.passes_run++;
    SESSION_PARAMS(DecodeData, decode);
    return CUPTI_CALL(RangeProfilerDecodeData, &decode);
}

static struct error *find_range(unsigned range, size_t *index) {
    CUPTI_PARAMS(CUpti_RangeProfiler_GetCounterDataInfo_Params, image,
                 .pCounterDataImage = now.image, .counterDataImageSize = now.image_size);
    TRY(CUPTI_CALL(RangeProfilerGetCounterDataInfo, &image));
    /* The search starts where the range usually is. */
    for (size_t i = 0; i < image.numTotalRanges; i++) {
        *index = (range + i) % image.numTotalRanges;
        if (now.session == SESSION_REPLAY)
            return NULL;
        CUPTI_PARAMS(CUpti_RangeProfiler_CounterData_GetRangeInfo_Params, info,
                     .pCounterDataImage = now.image, .counterDataImageSize = now.image_size,
                     .rangeIndex = *index, .rangeDelimiter = "/");
        TRY(CUPTI_CALL(RangeProfilerCounterDataGetRangeInfo, &info));
        if (strtoul(info.rangeName, NULL, 10) == range)
            return NULL;
    }
    return error_create(ERROR_OTHER, "CUPTI returned no counters for a launch");
}

static void correct(struct reading *reading) {
    /* CUPTI's tensor peaks are for sparse matrices, which FP64 does not have. */
    static const enum counter sparse_peaks[] = {COUNTER_TENSOR_FP16_PEAK, COUNTER_TENSOR_BF16_PEAK,
                                                COUNTER_TENSOR_TF32_PEAK, COUNTER_TENSOR_FP8_PEAK,
                                                COUNTER_TENSOR_INT8_PEAK};
    for (size_t i = 0; i < COUNT_OF(sparse_peaks) && now.chip->has_sparsity; i++)
        reading->values[sparse_peaks[i]] /= 2;
    /* A clock is cycles over the time of the first pass, and ranges take another time in each. */
    for (size_t i = 0; i < COUNTER_COUNT && now.passes_run > 1; i++)
        if (counter_is_clock(i))
            reading->values[i] = NAN;
    /* The code that times a traced kernel makes one store of its own. Replay runs without it. */
    static const enum counter stores[] = {COUNTER_STORE_REQUESTS, COUNTER_STORE_SECTORS};
    for (size_t i = 0; i < COUNT_OF(stores) && now.session == SESSION_HARDWARE; i++)
        reading->values[stores[i]] -= reading->values[stores[i]] >= 1;
}

struct error *profiler_read(unsigned range, struct reading *reading) {
    const struct metric_set *set = now.chip->sets[now.session];
    size_t index = 0;
    double values[COUNTER_COUNT];
    TRY(find_range(range, &index));
    TRY(metric_set_evaluate(set, now.image, now.image_size, index, values));
    reading->offered = now.chip->offered;
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        reading->values[i] = NAN;
    for (size_t i = 0; i < set->count; i++)
        reading->values[now.chip->counters[now.session][set->positions[i]]] = values[i];
    correct(reading);
    return NULL;
}
