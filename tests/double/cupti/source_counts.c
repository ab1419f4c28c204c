/* PC sampling and SASS metrics. Every kernel is a load on line 2 and, at offset 16, its use on line
 * 3. A launch has 32 sectors against an ideal of 4, and a stall sample for each microsecond. */
#include <string.h>

#include "tests/double/cupti/sampling.h"

enum { MAX_FUNCTIONS = 64, CRC = 7, USE_OFFSET = 16 };
enum { SECTORS = 1, IDEAL_SECTORS, INSTRUCTIONS, OTHER };

static const char *const reasons[] = {
    "smsp__pcsamp_sample_count", "smsp__pcsamp_warps_issue_stalled_long_scoreboard",
    "smsp__pcsamp_warps_issue_stalled_long_scoreboard_not_issued"};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct counted {
    const struct double_kernel *kernel;
    uint64_t launches, samples;
} functions[MAX_FUNCTIONS];
static size_t function_count;
static _Atomic(CUcontext) sampling, patching;
static CUpti_PCSamplingData *last_buffer;

static void announce_module(CUcontext context) {
    static const char with_lines[] = "\0.debug_line", without[] = "\0.text";
    bool has_lines = getenv("DOUBLE_SOURCE_FILE");
    CUpti_ModuleResourceData module = {1, has_lines ? sizeof with_lines : sizeof without,
                                       has_lines ? with_lines : without};
    CUpti_ResourceData data = {context, .resourceDescriptor = &module};
    notify_subscriber(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &data);
}

void source_work_submitted(const struct work *work) {
    if (work->kind != WORK_KERNEL || (work->context != sampling && work->context != patching))
        return;
    announce_module(work->context);
    HOLD(&lock);
    size_t i = 0;
    while (i < function_count && functions[i].kernel != work->kernel)
        i++;
    require(i < MAX_FUNCTIONS, "too many functions");
    function_count += i == function_count;
    functions[i].kernel = work->kernel;
    functions[i].samples += (uint64_t)(work->duration_ns / NS_PER_US);
    bool is_traced = kind_is_enabled(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) ||
                     kind_is_enabled(CUPTI_ACTIVITY_KIND_MEMCPY);
    functions[i].launches += !is_traced && !(i && setting("DOUBLE_FIRST_FUNCTION_ONLY", 0));
}

CUptiResult cuptiGetCubinCrc(CUpti_GetCubinCrcParams *params) {
    params->cubinCrc = CRC;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetSassToSourceCorrelation(CUpti_GetSassToSourceCorrelationParams *params) {
    params->lineNumber = params->pcOffset == USE_OFFSET ? 3 : 2;
    params->fileName = strdup(getenv("DOUBLE_SOURCE_FILE") ?: "");
    params->dirName = strdup("/elsewhere");
    return CUPTI_SUCCESS;
}

static CUptiResult enable(_Atomic(CUcontext) *slot, CUcontext context) {
    CUptiResult refusal = (CUptiResult)setting("DOUBLE_COUNTER_ERROR", CUPTI_SUCCESS);
    if (refusal || *slot)
        return refusal ?: CUPTI_ERROR_INVALID_OPERATION;
    *slot = context;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingEnable(CUpti_PCSamplingEnableParams *params) {
    return enable(&sampling, params->ctx);
}

CUptiResult cuptiPCSamplingGetNumStallReasons(CUpti_PCSamplingGetNumStallReasonsParams *params) {
    *params->numStallReasons = COUNT_OF(reasons);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingGetStallReasons(CUpti_PCSamplingGetStallReasonsParams *params) {
    for (uint32_t i = 0; i < params->numStallReasons && i < COUNT_OF(reasons); i++) {
        params->stallReasonIndex[i] = i;
        snprintf(params->stallReasons[i], CUPTI_STALL_REASON_STRING_SIZE, "%s", reasons[i]);
    }
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiPCSamplingSetConfigurationAttribute(CUpti_PCSamplingConfigurationInfoParams *params) {
    for (size_t i = 0; i < params->numAttributes; i++) {
        const CUpti_PCSamplingConfigurationInfo *info = &params->pPCSamplingConfigurationInfo[i];
        if (info->attributeType == CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER)
            last_buffer = info->attributeData.samplingDataBufferData.samplingDataBuffer;
    }
    return CUPTI_SUCCESS;
}

/* Until the end, the last sample of each function is still on its way. */
static void hand_over(CUpti_PCSamplingData *data, uint64_t held_back) {
    HOLD(&lock);
    data->totalNumPcs = 0;
    for (struct counted *function = functions; function < functions + function_count; function++) {
        if (function->samples <= held_back)
            continue;
        CUpti_PCSamplingPCData *entry = &data->pPcData[data->totalNumPcs++];
        entry->cubinCrc = CRC;
        entry->pcOffset = USE_OFFSET;
        entry->functionName = (char *)function->kernel->name;
        entry->stallReasonCount = 1;
        *entry->stallReason =
            (CUpti_PCSamplingStallReason){1, (uint32_t)(function->samples - held_back)};
        function->samples = held_back;
    }
}

CUptiResult cuptiPCSamplingGetData(CUpti_PCSamplingGetDataParams *params) {
    require(params->ctx == sampling, "PC sampling is not enabled");
    hand_over(params->pcSamplingData, 1);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingDisable(CUpti_PCSamplingDisableParams *params) {
    require(params->ctx == sampling, "PC sampling is not enabled");
    hand_over(last_buffer, 0);
    sampling = NULL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsGetProperties(CUpti_SassMetrics_GetProperties_Params *params) {
    const char *name = params->pMetricName + strlen("smsp__sass_");
    params->metric.metricId = strcmp(name, "sectors_mem_global") == 0         ? SECTORS
                              : strcmp(name, "sectors_mem_global_ideal") == 0 ? IDEAL_SECTORS
                              : strcmp(name, "inst_executed") == 0            ? INSTRUCTIONS
                                                                              : OTHER;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsSetConfig(CUpti_SassMetricsSetConfig_Params *params) {
    static int configurations[MAX_DEVICES];
    return configurations[params->deviceIndex]++ ? CUPTI_ERROR_OUT_OF_MEMORY : CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsEnable(CUpti_SassMetricsEnable_Params *params) {
    return enable(&patching, params->ctx);
}

CUptiResult cuptiSassMetricsDisable(CUpti_SassMetricsDisable_Params *params) {
    require(params->ctx == patching, "SASS metrics are not enabled");
    patching = NULL;
    HOLD(&lock);
    memset(functions, 0, sizeof functions);
    function_count = 0;
    return CUPTI_SUCCESS;
}

/* It synchronises, which breaks a stream capture. */
CUptiResult cuptiSassMetricsGetDataProperties(CUpti_SassMetricsGetDataProperties_Params *params) {
    double_invalidate_captures(params->ctx);
    double_wait_idle(params->ctx);
    HOLD(&lock);
    params->numOfPatchedInstructionRecords = function_count * INSTRUCTIONS;
    params->numOfInstances = 1;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsFlushData(CUpti_SassMetricsFlushData_Params *params) {
    static const uint64_t amounts[] = {[SECTORS] = 32, [IDEAL_SECTORS] = 4, [INSTRUCTIONS] = 1};
    HOLD(&lock);
    CUpti_SassMetrics_Data *record = params->pMetricsData;
    for (size_t i = 0; i < params->numOfPatchedInstructionRecords / INSTRUCTIONS; i++) {
        for (uint64_t metric = SECTORS; metric <= INSTRUCTIONS; metric++, record++) {
            record->cubinCrc = CRC;
            record->functionName = functions[i].kernel->name;
            *record->pInstanceValues =
                (CUpti_SassMetrics_InstanceValue){metric, amounts[metric] * functions[i].launches};
        }
        functions[i].launches = 0;
    }
    return CUPTI_SUCCESS;
}
