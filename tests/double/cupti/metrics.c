/* The profiler's host API: passes and values. Metrics are known by parts of their names. */
#include <string.h>

#include "tests/double/cupti/sampling.h"

struct CUpti_Profiler_Host_Object {
    struct config_image config;
    bool is_sampled;
};

enum pass { BASE_PASS, CACHE_PASS, TENSOR_PASS, PATCHED_PASS };

struct metric {
    const char *part;
    enum pass pass;
    double constant, per_ns;
    bool needs_tensor_cores;
};

/* The first match counts. */
static const struct metric metrics[] = {
    {"gpu__time_duration", BASE_PASS, 0, 1},
    {"dram__bytes.sum.peak", BASE_PASS, 1280},
    {"lts__t_bytes.sum.peak", BASE_PASS, 5120},
    {"peak_sustained_active", BASE_PASS, 75},
    {"pipe_tensor_cycles_active", BASE_PASS, 50, 0, true},
    {".sum.peak_sustained", BASE_PASS, 16896},
    {".per_second", BASE_PASS, 2e9},
    {"dram__bytes_read", BASE_PASS, 0, DOUBLE_DRAM_READ_BYTES_PER_NS},
    {"dram__bytes_write", BASE_PASS, 0, 100},
    {"lts__t_bytes", BASE_PASS, 0, 1500},
    {"smsp__inst_executed", BASE_PASS, 0, 100},
    {"sass_thread_inst_executed.sum", PATCHED_PASS, 0, 3200},
    {"requests_pipe_lsu_mem_global", CACHE_PASS, 0, 4},
    {"sectors_pipe_lsu_mem_global", CACHE_PASS, 0, 4 * DOUBLE_SECTORS_PER_REQUEST},
    {"_lookup_", CACHE_PASS, 0, 16},
    {"l1tex__", CACHE_PASS},
    {"tensor_src_fp16", TENSOR_PASS, 0, DOUBLE_TENSOR_OPS_PER_NS, true},
    {"tensor_src_", TENSOR_PASS},
    {"sass_inst_executed", PATCHED_PASS, 0, 100},
    {"ldgsts", PATCHED_PASS},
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
    return hash;
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params *params) {
    params->pChipName = "GH100";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostInitialize(CUpti_Profiler_Host_Initialize_Params *params) {
    params->pHostObject = calloc(1, sizeof *params->pHostObject);
    if (params->pHostObject)
        params->pHostObject->is_sampled = params->profilerType == CUPTI_PROFILER_TYPE_PM_SAMPLING;
    return params->pHostObject ? CUPTI_SUCCESS : CUPTI_ERROR_OUT_OF_MEMORY;
}

CUptiResult cuptiProfilerHostDeinitialize(CUpti_Profiler_Host_Deinitialize_Params *params) {
    free(params->pHostObject);
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiProfilerHostGetMetricProperties(CUpti_Profiler_Host_GetMetricProperties_Params *params) {
    const char *name = params->pMetricName;
    bool is_known =
        params->pHostObject->is_sampled ? pm_metric_pass(name) >= 0 : !!find_metric(name);
    return is_known ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_METRIC_NAME;
}

/* Each call opens passes of its own. */
CUptiResult cuptiProfilerHostConfigAddMetrics(CUpti_Profiler_Host_ConfigAddMetrics_Params *params) {
    struct config_image *config = &params->pHostObject->config;
    if (params->pHostObject->is_sampled) {
        unsigned passes = 0;
        for (size_t i = 0; i < params->numMetrics; i++)
            passes |= 1U << pm_metric_pass(params->ppMetricNames[i]);
        config->passes = (size_t)__builtin_popcount(passes >> 1) ?: 1;
        return CUPTI_SUCCESS;
    }
    uint32_t numbers[PATCHED_PASS + 1] = {0}; /* From 1. */
    for (size_t i = 0; i < params->numMetrics; i++) {
        const struct metric *metric = find_metric(params->ppMetricNames[i]);
        if (!metric || config->count == COUNT_OF(config->metrics) || config->passes == MAX_PASSES)
            return CUPTI_ERROR_INVALID_METRIC_NAME;
        numbers[metric->pass] = numbers[metric->pass] ?: ++config->passes;
        config->metrics[config->count].name_hash = name_hash(params->ppMetricNames[i]);
        config->metrics[config->count++].pass = numbers[metric->pass] - 1;
        config->patches_kernels |= metric->pass == PATCHED_PASS;
    }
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

/* Tracing makes one store in each launch, and leaves a patched kernel counting nothing. */
static double evaluate(const char *name, const struct tally *tally) {
    const struct metric *metric = find_metric(name);
    if (!tally->taken)
        return __builtin_nan("");
    int64_t time_ns = metric->needs_tensor_cores ? tally->tensor_ns : tally->duration_ns;
    if (!time_ns || (metric->pass == PATCHED_PASS && tally->traced_launches))
        return 0;
    return metric->constant + metric->per_ns * (double)time_ns +
           (strstr(name, "lsu_mem_global_op_st") ? tally->traced_launches : 0);
}

CUptiResult
cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params *params) {
    if (params->pHostObject->is_sampled)
        return pm_evaluate(params);
    const struct counter_image *image = (const struct counter_image *)params->pCounterDataImage;
    if (params->rangeIndex >= image->range_count)
        return CUPTI_ERROR_INVALID_PARAMETER;
    const struct config_image *config = &image->config;
    for (size_t i = 0; i < params->numMetrics; i++) {
        const char *name = params->ppMetricNames[i];
        size_t at = 0;
        for (uint32_t hash = name_hash(name); config->metrics[at].name_hash != hash;)
            if (++at >= config->count)
                return CUPTI_ERROR_INVALID_METRIC_NAME;
        params->pMetricValues[i] =
            evaluate(name, &image->ranges[params->rangeIndex].passes[config->metrics[at].pass]);
    }
    return CUPTI_SUCCESS;
}
