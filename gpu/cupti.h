/* CUPTI, loaded at run time. Call it through the table, as in `cupti.ActivityEnable(kind)`. */
#pragma once

#include <stdbool.h> /* First: from 13.2 on, CUPTI uses bool without it. */

#include <cupti.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include "common/error.h"
#include "gpu/cupti_sampling_functions.h"

/* Never NULL once CUPTI is loaded. */
// clang-format off
#define CUPTI_TRACING_FUNCTIONS(X) \
    X(GetVersion) X(GetResultString) X(Subscribe) X(Unsubscribe) X(EnableCallback) \
    X(GetCallbackName) X(ActivityRegisterCallbacks) X(ActivityEnable) X(ActivityDisable) \
    X(ActivityFlushAll) X(ActivityGetNextRecord) X(ActivityGetNumDroppedRecords) \
    X(ActivitySetAttribute) X(ActivityConfigureUnifiedMemoryCounter) X(GetDeviceId)
// clang-format on

/* These and the sampling functions are NULL where the library lacks them: use CUPTI_CALL. */
// clang-format off
#define CUPTI_OPTIONAL_FUNCTIONS(X) \
    X(GetCallbackState) X(GetStreamIdEx) X(RangeProfilerGetCounterDataInfo) \
    X(RangeProfilerCounterDataGetRangeInfo) X(ProfilerInitialize) X(ProfilerDeInitialize) \
    X(DeviceGetChipName) X(ProfilerHostInitialize) X(ProfilerHostDeinitialize) \
    X(ProfilerHostConfigAddMetrics) X(ProfilerHostGetMetricProperties) \
    X(ProfilerHostGetConfigImageSize) X(ProfilerHostGetConfigImage) X(ProfilerHostGetNumOfPasses) \
    X(ProfilerHostEvaluateToGpuValues) X(RangeProfilerEnable) X(RangeProfilerDisable) \
    X(RangeProfilerGetCounterDataSize) X(RangeProfilerCounterDataImageInitialize) \
    X(RangeProfilerSetConfig) X(RangeProfilerStart) X(RangeProfilerStop) \
    X(RangeProfilerPushRange) X(RangeProfilerPopRange) X(RangeProfilerDecodeData)
// clang-format on

struct cupti_table {
    uint32_t version; /* The toolkit's, as 100 * major + minor: 1206, 1300. */
    const char *path;
#define X(name) __typeof__(cupti##name) *name;
    CUPTI_TRACING_FUNCTIONS(X)
    CUPTI_OPTIONAL_FUNCTIONS(X)
    CUPTI_SAMPLING_FUNCTIONS(X)
#undef X
};

extern struct cupti_table cupti;

/* Fills the table from `directory` if that is not NULL; else from a copy already in the process;
 * else from the usual places. Refuses versions outside 12.6 to 13.x. Not thread-safe. */
struct error *cupti_load(const char *directory);

/* NULL for success. A lack of permission has the code ERROR_PERMISSION, and both that and busy
 * counters get a message that names the fix. `errnum` holds the CUptiResult. */
struct error *cupti_error(const char *function, CUptiResult result);

/* Calls a function of the table and gives its result as an error. */
#define CUPTI_CALL(name, ...) \
    cupti_error("cupti" #name, cupti.name ? cupti.name(__VA_ARGS__) : CUPTI_ERROR_NOT_SUPPORTED)

/* Declares a parameter struct with its size set: CUPTI_PARAMS(CUpti_X_Params, p, .field = 1). */
#define CUPTI_PARAMS(type, variable, ...) \
    type variable = {.structSize = type##_STRUCT_SIZE, __VA_ARGS__}

/* For a struct that has grown since 12.6, when it ended at `last`. CUPTI refuses a size larger than
 * it knows, and the one that is loaded may be older than the headers. */
#define CUPTI_PARAMS_UP_TO(last, type, variable, ...) \
    type variable = {.structSize = CUPTI_PROFILER_STRUCT_SIZE(type, last), __VA_ARGS__}
