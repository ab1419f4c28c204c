#include "gpu/range_session.h"

#include "gpu/driver.h"

static void pop_context(const bool *pushed) {
    if (*pushed)
        driver.cuCtxPopCurrent(&(CUcontext){0});
}

/* Makes the session's context current until the end of the scope. */
#define IN_CONTEXT(session)                     \
    CLEANUP(pop_context)                        \
    __attribute__((unused)) const bool pushed = \
        driver.cuCtxPushCurrent((session)->context) == CUDA_SUCCESS
#define SESSION_PARAMS(name, variable, ...)                     \
    CUPTI_PARAMS(CUpti_RangeProfiler_##name##_Params, variable, \
                 .pRangeProfilerObject = session->object, __VA_ARGS__)

struct error *range_session_begin(struct range_session *session, CUcontext context,
                                  const struct metric_set *set, size_t ranges, bool replay) {
    *session = (struct range_session){context, .set = set, .ranges = ranges, .replay = replay};
    IN_CONTEXT(session);
    CUPTI_PARAMS(CUpti_RangeProfiler_Enable_Params, enable, .ctx = context);
    TRY(CUPTI_CALL(RangeProfilerEnable, &enable));
    session->object = enable.pRangeProfilerObject;
    SESSION_PARAMS(GetCounterDataSize, size, .pMetricNames = set->names, .numMetrics = set->count,
                   .maxNumOfRanges = ranges, .maxNumRangeTreeNodes = ranges);
    TRY(CUPTI_CALL(RangeProfilerGetCounterDataSize, &size));
    session->image_size = size.counterDataSize;
    session->image = calloc(session->image_size, 1);
    return session->image ? NULL : error_from_errno("cannot hold the counters");
}

void range_session_end(struct range_session *session) {
    if (session->object) {
        IN_CONTEXT(session);
        SESSION_PARAMS(Disable, disable);
        cupti.RangeProfilerDisable(&disable);
    }
    free(session->image);
    *session = (struct range_session){0};
}

static struct error *configure(struct range_session *session) {
    session->passes_run = 0;
    SESSION_PARAMS(CounterDataImage_Initialize, image, .counterDataSize = session->image_size,
                   .pCounterData = session->image);
    TRY(CUPTI_CALL(RangeProfilerCounterDataImageInitialize, &image));
    SESSION_PARAMS(SetConfig, config, .configSize = session->set->config_size,
                   .pConfig = session->set->config, .counterDataImageSize = session->image_size,
                   .pCounterDataImage = session->image,
                   .range = session->replay ? CUPTI_AutoRange : CUPTI_UserRange,
                   .replayMode = session->replay ? CUPTI_KernelReplay : CUPTI_UserReplay,
                   .maxRangesPerPass = session->ranges, .numNestingLevels = 1, .minNestingLevel = 1,
                   .targetNestingLevel = 1);
    return CUPTI_CALL(RangeProfilerSetConfig, &config);
}

struct error *range_session_start(struct range_session *session) {
    IN_CONTEXT(session);
    if (!session->mid_rotation)
        TRY(configure(session));
    SESSION_PARAMS(Start, start);
    return CUPTI_CALL(RangeProfilerStart, &start);
}

struct error *range_session_push(struct range_session *session, unsigned range) {
    static char names[RANGE_SESSION_MAX_RANGES][12];
    snprintf(names[range], sizeof names[range], "%u", range);
    IN_CONTEXT(session);
    SESSION_PARAMS(PushRange, push, .pRangeName = names[range]);
    return CUPTI_CALL(RangeProfilerPushRange, &push);
}

struct error *range_session_pop(struct range_session *session) {
    IN_CONTEXT(session);
    SESSION_PARAMS(PopRange, pop);
    return CUPTI_CALL(RangeProfilerPopRange, &pop);
}

struct error *range_session_stop(struct range_session *session, bool *was_last) {
    IN_CONTEXT(session);
    SESSION_PARAMS(Stop, stop);
    TRY(CUPTI_CALL(RangeProfilerStop, &stop));
    *was_last = stop.isAllPassSubmitted;
    session->mid_rotation = !*was_last;
    session->passes_run++;
    SESSION_PARAMS(DecodeData, decode);
    return CUPTI_CALL(RangeProfilerDecodeData, &decode);
}

static struct error *find_range(const struct range_session *session, unsigned range,
                                size_t *index) {
    CUPTI_PARAMS(CUpti_RangeProfiler_GetCounterDataInfo_Params, image,
                 .pCounterDataImage = session->image, .counterDataImageSize = session->image_size);
    TRY(CUPTI_CALL(RangeProfilerGetCounterDataInfo, &image));
    /* The search starts where the range usually is. */
    for (size_t i = 0; i < image.numTotalRanges; i++) {
        *index = (range + i) % image.numTotalRanges;
        if (session->replay)
            return NULL;
        CUPTI_PARAMS(CUpti_RangeProfiler_CounterData_GetRangeInfo_Params, info,
                     .pCounterDataImage = session->image,
                     .counterDataImageSize = session->image_size, .rangeIndex = *index,
                     .rangeDelimiter = "/");
        TRY(CUPTI_CALL(RangeProfilerCounterDataGetRangeInfo, &info));
        if (strtoul(info.rangeName, NULL, 10) == range)
            return NULL;
    }
    return error_create(ERROR_OTHER, "CUPTI returned no counters for a launch");
}

struct error *range_session_read(const struct range_session *session, unsigned range,
                                 double *values) {
    size_t index = 0;
    TRY(find_range(session, range, &index));
    return metric_set_evaluate(session->set, session->image, session->image_size, index, values);
}
