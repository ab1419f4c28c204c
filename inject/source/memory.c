/* `--source memory`: CUPTI's SASS metrics, which patch each kernel at its first launch. */
#include <string.h>

#include "common/record_source.h"
#include "gpu/metric_set.h"
#include "inject/contexts.h"
#include "inject/source/method.h"
#include "inject/spool.h"

static const struct {
    const char *word, *name;
} metrics[SASS_METRIC_COUNT] = {
#define X(id, word, metric) {word, metric},
    SASS_METRICS(X)
#undef X
};

/* A device stays configured, because CUPTI refuses to configure one a second time. */
static struct device {
    bool is_configured;
    CUpti_SassMetrics_Config configs[SASS_METRIC_COUNT];
} devices[DRIVER_MAX_DEVICES];

static struct error *configure(struct device *device, int ordinal) {
    const char *chip;
    TRY(metric_chip_name(ordinal, &chip));
    for (int i = 0; i < SASS_METRIC_COUNT; i++) {
        CUPTI_PARAMS(CUpti_SassMetrics_GetProperties_Params, properties, .pChipName = chip,
                     .pMetricName = metrics[i].name);
        TRY(error_context(CUPTI_CALL(SassMetricsGetProperties, &properties), "%s",
                          metrics[i].name));
        device->configs[i] = (CUpti_SassMetrics_Config){properties.metric.metricId,
                                                        CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU};
    }
    CUPTI_PARAMS(CUpti_SassMetricsSetConfig_Params, config, .numOfMetricConfig = SASS_METRIC_COUNT,
                 .pConfigs = device->configs, .deviceIndex = (uint32_t)ordinal);
    TRY(CUPTI_CALL(SassMetricsSetConfig, &config));
    device->is_configured = true;
    return NULL;
}

static struct error *open_probe(struct probe *probe) {
    int ordinal = contexts_device(probe->context);
    struct device *device = &devices[ordinal % DRIVER_MAX_DEVICES];
    if (!device->is_configured)
        TRY(configure(device, ordinal));
    CUPTI_PARAMS(CUpti_SassMetricsEnable_Params, enable, .ctx = probe->context,
                 .enableLazyPatching = true);
    TRY(CUPTI_CALL(SassMetricsEnable, &enable));
    probe->state = device;
    return NULL;
}

static void add_record(const struct device *device, const uint32_t words[SASS_METRIC_COUNT],
                       const CUpti_SassMetrics_Data *record, size_t instances) {
    for (size_t i = 0; i < instances; i++) {
        const CUpti_SassMetrics_InstanceValue *instance = &record->pInstanceValues[i];
        for (int metric = 0; instance->value && metric < SASS_METRIC_COUNT; metric++)
            if (device->configs[metric].metricId == instance->metricId)
                tally_add(
                    tally_instruction(record->cubinCrc, record->functionName, record->pcOffset),
                    words[metric], instance->value);
    }
}

/* Each record is one metric of one instruction. Reading them sets the counts back to zero. */
static struct error *collect(struct probe *probe) {
    CUPTI_PARAMS(CUpti_SassMetricsGetDataProperties_Params, size, .ctx = probe->context);
    TRY(CUPTI_CALL(SassMetricsGetDataProperties, &size));
    size_t count = size.numOfPatchedInstructionRecords, instances = size.numOfInstances;
    if (!count || !instances)
        return NULL;
    AUTO_FREE CUpti_SassMetrics_Data *records = calloc(count, sizeof *records);
    AUTO_FREE CUpti_SassMetrics_InstanceValue *values = calloc(count, instances * sizeof *values);
    if (!records || !values)
        return error_from_errno("cannot read %zu counts", count);
    for (size_t i = 0; i < count; i++)
        records[i] = (CUpti_SassMetrics_Data){.structSize = sizeof *records,
                                              .pInstanceValues = values + i * instances};
    CUPTI_PARAMS(CUpti_SassMetricsFlushData_Params, flush, .ctx = probe->context,
                 .numOfPatchedInstructionRecords = count, .numOfInstances = instances,
                 .pMetricsData = records);
    TRY(CUPTI_CALL(SassMetricsFlushData, &flush));

    uint32_t words[SASS_METRIC_COUNT];
    for (int metric = 0; metric < SASS_METRIC_COUNT; metric++)
        words[metric] = spool_string(metrics[metric].word);
    for (size_t i = 0; i < count; i++)
        add_record(probe->state, words, &records[i], instances);
    return NULL;
}

static struct error *close_probe(struct probe *probe) {
    CUPTI_PARAMS(CUpti_SassMetricsDisable_Params, disable, .ctx = probe->context);
    return TAKE(probe->state) ? CUPTI_CALL(SassMetricsDisable, &disable) : NULL;
}

static void explain(const struct tally_coverage *coverage) {
    spool_notice(false, "CUPTI gave no counts for %zu of %zu kernels, such as %.200s.%s",
                 coverage->uncounted, coverage->chosen, coverage->example,
                 cupti.version >= 1301
                     ? ""
                     : " Before 13.1 it can stop after the first function. Choose that function "
                       "with `--kernel`, or load CUPTI 13.1 or later with `--cupti DIR`.");
}

const struct source_method source_memory = {true, open_probe, collect, close_probe, explain};
