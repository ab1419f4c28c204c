/* The profiler's host API: passes and values. Metrics are known by parts of their names. */
#include <string.h>

#include "tests/double/cupti/inside.h"

struct CUpti_Profiler_Host_Object {
    struct config_image config;
    size_t count;
};

enum pass { FREE = 0, BASE_PASS = 1, CACHE_PASS = 2, TENSOR_PASS = 4, PATCHED_PASS = 8 };

struct metric {
    const char *part;
    enum pass pass;
    double constant, per_ns;
    bool needs_tensor_cores;
};

/* The first match counts. */
static const struct metric metrics[] = {
    {"gpu__time_duration", FREE, 0, 1},
    {"dram__bytes.sum.peak", FREE, 1280},
    {"lts__t_bytes.sum.peak", FREE, 5120},
    {"peak_sustained_active", BASE_PASS, 75},
    {"pipe_tensor_cycles_active", BASE_PASS, 50, 0, true},
    {".sum.peak_sustained", FREE, 16896},
    {".per_second", FREE, 2e9},
    {"dram__bytes_read", BASE_PASS, 0, DOUBLE_DRAM_READ_BYTES_PER_NS},
    {"dram__bytes_write", BASE_PASS, 0, 100},
    {"lts__t_bytes", BASE_PASS, 0, 1500},
    {"smsp__inst_executed", BASE_PASS, 0, 100},
    {"smsp__thread_inst_executed", CACHE_PASS, 0, 3200},
    {"requests_pipe_lsu_mem_global", CACHE_PASS, 0, 4},
    {"sectors_pipe_lsu_mem_global", CACHE_PASS, 0, 4 * DOUBLE_SECTORS_PER_REQUEST},
    {"_lookup_", CACHE_PASS, 0, 16},
    {"l1tex__", CACHE_PASS},
    {"tensor_src_fp16", TENSOR_PASS, 0, DOUBLE_TENSOR_OPS_PER_NS, true},
    {"tensor_src_", TENSOR_PASS},
    {"sass_inst_executed", PATCHED_PASS, 0, 100},
    {"sass_data_bytes", PATCHED_PASS, 0, 4 * 128},
    {"op_ffma", PATCHED_PASS, 0, DOUBLE_FP32_FMAS_PER_NS},
    {"sass_", PATCHED_PASS},
};

/* Like older chips, this one has no FP8. */
static const struct metric *find_metric(const char *name) {
    for (size_t i = 0; i < COUNT_OF(metrics) && !strstr(name, "fp8"); i++)
        if (strstr(name, metrics[i].part))
            return &metrics[i];
    return NULL;
}

static uint32_t name_hash(const char *name) {
    uint32_t hash = 0;
    while (*name)
        hash = hash * 131 + (uint8_t)*name++;
    return hash | 1u << 31;
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params *params) {
    params->pChipName = "GH100";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostInitialize(CUpti_Profiler_Host_Initialize_Params *params) {
    params->pHostObject = calloc(1, sizeof *params->pHostObject);
    return params->pHostObject ? CUPTI_SUCCESS : CUPTI_ERROR_OUT_OF_MEMORY;
}

CUptiResult cuptiProfilerHostDeinitialize(CUpti_Profiler_Host_Deinitialize_Params *params) {
    free(params->pHostObject);
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiProfilerHostGetMetricProperties(CUpti_Profiler_Host_GetMetricProperties_Params *params) {
    return find_metric(params->pMetricName) ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_METRIC_NAME;
}

/* Each call opens passes of its own. */
CUptiResult cuptiProfilerHostConfigAddMetrics(CUpti_Profiler_Host_ConfigAddMetrics_Params *params) {
    CUpti_Profiler_Host_Object *host = params->pHostObject;
    unsigned passes = 0;
    for (size_t i = 0; i < params->numMetrics; i++) {
        const struct metric *metric = find_metric(params->ppMetricNames[i]);
        if (!metric || host->count + 1 == COUNT_OF(host->config.metrics))
            return CUPTI_ERROR_INVALID_METRIC_NAME;
        passes |= metric->pass;
        host->config.metrics[host->count++] = name_hash(params->ppMetricNames[i]);
    }
    host->config.passes += passes ? (size_t)__builtin_popcount(passes) : 1;
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiProfilerHostGetConfigImageSize(CUpti_Profiler_Host_GetConfigImageSize_Params *params) {
    params->configImageSize = sizeof(struct config_image);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetConfigImage(CUpti_Profiler_Host_GetConfigImage_Params *params) {
    *(struct config_image *)params->pConfigImage = params->pHostObject->config;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetNumOfPasses(CUpti_Profiler_Host_GetNumOfPasses_Params *params) {
    params->numOfPasses = ((struct config_image *)params->pConfigImage)->passes;
    return CUPTI_SUCCESS;
}

static bool was_collected(const struct config_image *config, const char *name) {
    const uint32_t *hash = config->metrics, wanted = name_hash(name);
    while (*hash && *hash != wanted)
        hash++;
    return *hash;
}

CUptiResult
cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params *params) {
    const struct counter_image *image = (const struct counter_image *)params->pCounterDataImage;
    if (params->rangeIndex >= image->ranges)
        return CUPTI_ERROR_INVALID_PARAMETER;
    for (size_t i = 0; i < params->numMetrics; i++) {
        const struct metric *metric = find_metric(params->ppMetricNames[i]);
        double *value = &params->pMetricValues[i];
        if (!metric || !was_collected(&image->config, params->ppMetricNames[i]))
            *value = __builtin_nan("");
        else if (metric->needs_tensor_cores && !image->used_tensor_cores)
            *value = 0;
        else
            *value = metric->constant + metric->per_ns * (double)image->duration_ns;
    }
    return CUPTI_SUCCESS;
}
