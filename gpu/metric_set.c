#include "gpu/metric_set.h"

struct error *metric_hooks_install(void) {
    CUPTI_PARAMS(CUpti_Profiler_Initialize_Params, start);
    return CUPTI_CALL(ProfilerInitialize, &start);
}

bool metric_hooks_remove(void) {
    if (cupti.version < 1300)
        return false;
    CUPTI_PARAMS(CUpti_Profiler_DeInitialize_Params, stop);
    error_destroy(CUPTI_CALL(ProfilerDeInitialize, &stop));
    return true;
}

struct error *metric_chip_name(int device, const char **chip) {
    TRY(metric_hooks_install());
    CUPTI_PARAMS(CUpti_Device_GetChipName_Params, name, .deviceIndex = (size_t)device);
    TRY(CUPTI_CALL(DeviceGetChipName, &name));
    *chip = name.pChipName;
    return NULL;
}

static bool chip_has(const struct metric_set *set, const char *name) {
    CUPTI_PARAMS_UP_TO(metricType, CUpti_Profiler_Host_GetMetricProperties_Params, properties,
                       .pHostObject = set->host, .pMetricName = name);
    return cupti.ProfilerHostGetMetricProperties(&properties) == CUPTI_SUCCESS;
}

/* One call adds all metrics, because each call opens a pass of its own. */
static struct error *schedule(struct metric_set *set) {
    CUPTI_PARAMS(CUpti_Profiler_Host_ConfigAddMetrics_Params, add, .pHostObject = set->host,
                 .ppMetricNames = set->names, .numMetrics = set->count);
    TRY(CUPTI_CALL(ProfilerHostConfigAddMetrics, &add));
    CUPTI_PARAMS(CUpti_Profiler_Host_GetConfigImageSize_Params, size, .pHostObject = set->host);
    TRY(CUPTI_CALL(ProfilerHostGetConfigImageSize, &size));
    set->config_size = size.configImageSize;
    if (!(set->config = calloc(set->config_size, 1)))
        return error_from_errno("cannot schedule counters");
    CUPTI_PARAMS(CUpti_Profiler_Host_GetConfigImage_Params, image, .pHostObject = set->host,
                 .configImageSize = set->config_size, .pConfigImage = set->config);
    TRY(CUPTI_CALL(ProfilerHostGetConfigImage, &image));
    CUPTI_PARAMS(CUpti_Profiler_Host_GetNumOfPasses_Params, passes,
                 .configImageSize = set->config_size, .pConfigImage = set->config);
    TRY(CUPTI_CALL(ProfilerHostGetNumOfPasses, &passes));
    set->passes = passes.numOfPasses;
    return NULL;
}

struct error *metric_set_create(CUpti_ProfilerType type, const char *chip,
                                const uint8_t *availability, const char *const *names, size_t count,
                                struct metric_set **out) {
    CLEANUP(metric_set_destroy_at) struct metric_set *set = calloc(1, sizeof *set);
    if (!set || !(set->names = calloc(count, sizeof *set->names)) ||
        !(set->positions = calloc(count, sizeof *set->positions)))
        return error_from_errno("cannot schedule counters");
    CUPTI_PARAMS_UP_TO(pHostObject, CUpti_Profiler_Host_Initialize_Params, host,
                       .profilerType = type, .pChipName = chip,
                       .pCounterAvailabilityImage = availability);
    TRY(CUPTI_CALL(ProfilerHostInitialize, &host));
    set->host = host.pHostObject;
    for (size_t i = 0; i < count; i++) {
        if (!chip_has(set, names[i]))
            continue;
        set->names[set->count] = names[i];
        set->positions[set->count++] = i;
    }
    if (set->count)
        TRY(schedule(set));
    *out = TAKE(set);
    return NULL;
}

void metric_set_destroy(struct metric_set *set) {
    if (!set)
        return;
    CUPTI_PARAMS(CUpti_Profiler_Host_Deinitialize_Params, host, .pHostObject = set->host);
    if (set->host)
        cupti.ProfilerHostDeinitialize(&host);
    free(set->names);
    free(set->positions);
    free(set->config);
    free(set);
}

struct error *metric_set_evaluate(const struct metric_set *set, const uint8_t *image,
                                  size_t image_size, size_t index, double *values) {
    CUPTI_PARAMS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, evaluate, .pHostObject = set->host,
                 .pCounterDataImage = image, .counterDataImageSize = image_size,
                 .rangeIndex = index, .ppMetricNames = set->names, .numMetrics = set->count);
    evaluate.pMetricValues = values;
    return CUPTI_CALL(ProfilerHostEvaluateToGpuValues, &evaluate);
}
