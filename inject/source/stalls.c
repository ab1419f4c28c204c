/* `--source stalls`: CUPTI's continuous PC sampling.
 *
 * It runs for the life of the context: stopping it while a kernel is in flight can hang. */
#include <string.h>

#include "common/clock.h"
#include "common/prefix.h"
#include "common/record_source.h"
#include "gpu/device_lock.h"
#include "inject/contexts.h"
#include "inject/source/method.h"
#include "inject/spool.h"
#include "inject/window.h"

enum {
    MAX_REASONS = 128,
    BATCH_INSTRUCTIONS = 2048,
    /* Instructions that do not fit the buffer for the end are lost. */
    LAST_INSTRUCTIONS = 1 << 17,
    HARDWARE_BUFFER_BYTES = 64 << 20,
    /* CUPTI decodes about 10 million samples a second on a core, and its default period gives 130
     * million on a large GPU. One in 2^9 cycles of the whole device is about 4 million. */
    DEVICE_PERIOD_LOG2 = 9,
};

/* How late CUPTI's own threads hand samples over. */
static const int64_t DELIVERY_NS = 400 * NS_PER_MS;

struct stalls {
    bool is_enabled;
    uint32_t metrics[MAX_REASONS]; /* By CUPTI's index: a string id, or 0. */
    uint32_t reasons[MAX_REASONS];
    size_t reason_count;
    CUpti_PCSamplingData batch, last;
    int64_t collected_ns;
};

static struct error *choose_reasons(struct stalls *stalls, CUcontext context) {
    static const char prefix[] = "smsp__pcsamp_warps_issue_stalled_";
    size_t count = 0;
    CUpti_PCSamplingGetNumStallReasonsParams ask_count = {
        CUpti_PCSamplingGetNumStallReasonsParamsSize, NULL, context, &count};
    TRY(CUPTI_CALL(PCSamplingGetNumStallReasons, &ask_count));
    AUTO_FREE char *text = calloc(MAX_REASONS, CUPTI_STALL_REASON_STRING_SIZE);
    if (!text || count > MAX_REASONS)
        return error_create(ERROR_OTHER, "cannot read %zu stall reasons", count);
    uint32_t indexes[MAX_REASONS] = {0};
    char *names[MAX_REASONS];
    for (size_t i = 0; i < count; i++)
        names[i] = text + i * CUPTI_STALL_REASON_STRING_SIZE;
    CUpti_PCSamplingGetStallReasonsParams ask_names = {
        CUpti_PCSamplingGetStallReasonsParamsSize, NULL, context, count, indexes, names};
    TRY(CUPTI_CALL(PCSamplingGetStallReasons, &ask_names));

    /* A `not_issued` reason counts some of its namesake's samples again. */
    for (size_t i = 0; i < count; i++) {
        if (!starts_with(names[i], prefix) || strstr(names[i], "_not_issued") ||
            indexes[i] >= MAX_REASONS)
            continue;
        char metric[CUPTI_STALL_REASON_STRING_SIZE];
        snprintf(metric, sizeof metric, STALL_PREFIX "%s", names[i] + strlen(prefix));
        stalls->metrics[indexes[i]] = spool_string(metric);
        stalls->reasons[stalls->reason_count++] = indexes[i];
    }
    return NULL;
}

/* One allocation holds the instructions and, after them, room for the reasons of each. */
static struct error *make_buffer(CUpti_PCSamplingData *buffer, size_t instructions,
                                 size_t reasons) {
    CUpti_PCSamplingPCData *entries =
        calloc(instructions, sizeof *entries + reasons * sizeof *entries->stallReason);
    if (!entries)
        return error_from_errno("cannot make room for samples");
    CUpti_PCSamplingStallReason *room = (void *)(entries + instructions);
    for (size_t i = 0; i < instructions; i++)
        entries[i] =
            (CUpti_PCSamplingPCData){.size = sizeof *entries, .stallReason = room + i * reasons};
    *buffer = (CUpti_PCSamplingData){sizeof *buffer, instructions, .pPcData = entries};
    return NULL;
}

static uint32_t period_log2(int device) {
    int sms = 1;
    driver.cuDeviceGetAttribute(&sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
    uint32_t period = DEVICE_PERIOD_LOG2;
    for (; sms > 1; sms /= 2)
        period++;
    return period;
}

static struct error *configure(struct stalls *stalls, CUcontext context, int device) {
#define ATTRIBUTE(name, member, ...)                                                              \
    {                                                                                             \
        CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_##name, .attributeData.member = { __VA_ARGS__ } \
    }
    CUpti_PCSamplingConfigurationInfo attributes[] = {
        ATTRIBUTE(COLLECTION_MODE, collectionModeData,
                  CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS),
        ATTRIBUTE(SAMPLING_PERIOD, samplingPeriodData, period_log2(device)),
        ATTRIBUTE(STALL_REASON, stallReasonData, stalls->reason_count, stalls->reasons),
        ATTRIBUTE(HARDWARE_BUFFER_SIZE, hardwareBufferSizeData, HARDWARE_BUFFER_BYTES),
        ATTRIBUTE(SAMPLING_DATA_BUFFER, samplingDataBufferData, &stalls->last),
    };
#undef ATTRIBUTE
    CUpti_PCSamplingConfigurationInfoParams params = {CUpti_PCSamplingConfigurationInfoParamsSize,
                                                      NULL, context, COUNT_OF(attributes),
                                                      attributes};
    return CUPTI_CALL(PCSamplingSetConfigurationAttribute, &params);
}

static struct error *open_probe(struct probe *probe) {
    int device = contexts_device(probe->context);
    if (!device_lock_try(device))
        return error_create(ERROR_OTHER, "another process of gpuprof holds this GPU's counters");
    struct stalls *stalls = probe->state = calloc(1, sizeof *stalls);
    if (!stalls)
        return error_from_errno("cannot start sampling");
    stalls->collected_ns = clock_now_ns();
    CUpti_PCSamplingEnableParams enable = {CUpti_PCSamplingEnableParamsSize, NULL, probe->context};
    TRY(CUPTI_CALL(PCSamplingEnable, &enable));
    stalls->is_enabled = true;
    TRY(choose_reasons(stalls, probe->context));
    TRY(make_buffer(&stalls->batch, BATCH_INSTRUCTIONS, stalls->reason_count));
    TRY(make_buffer(&stalls->last, LAST_INSTRUCTIONS, stalls->reason_count));
    return configure(stalls, probe->context, device);
}

static void add_samples(const struct stalls *stalls, const CUpti_PCSamplingData *data) {
    if (!window_touches(stalls->collected_ns - DELIVERY_NS))
        return;
    if (data->droppedSamples || data->hardwareBufferFull)
        spool_notice(false, "The GPU dropped some stall samples, so shares are less exact.");
    for (size_t i = 0; i < data->totalNumPcs; i++) {
        const CUpti_PCSamplingPCData *entry = &data->pPcData[i];
        uint32_t instruction = tally_instruction((uint32_t)entry->cubinCrc, entry->functionName,
                                                 (uint32_t)entry->pcOffset);
        for (size_t j = 0; j < entry->stallReasonCount; j++) {
            uint32_t index = entry->stallReason[j].pcSamplingStallReasonIndex;
            if (index < MAX_REASONS && stalls->metrics[index])
                tally_add(instruction, stalls->metrics[index], entry->stallReason[j].samples);
        }
    }
}

/* Each call gives part of one delivery. An empty one means that there are no more. */
static struct error *collect(struct probe *probe) {
    struct stalls *stalls = probe->state;
    CUpti_PCSamplingGetDataParams ask = {CUpti_PCSamplingGetDataParamsSize, NULL, probe->context,
                                         &stalls->batch};
    do {
        stalls->batch.totalNumPcs = 0;
        TRY(CUPTI_CALL(PCSamplingGetData, &ask));
        add_samples(stalls, &stalls->batch);
    } while (stalls->batch.totalNumPcs);
    stalls->collected_ns = clock_now_ns();
    return NULL;
}

static struct error *disable(struct probe *probe) {
    struct stalls *stalls = probe->state;
    CUpti_PCSamplingDisableParams params = {CUpti_PCSamplingDisableParamsSize, NULL,
                                            probe->context};
    TRY(CUPTI_CALL(PCSamplingDisable, &params));
    add_samples(stalls, &stalls->last);
    if (stalls->last.remainingNumPcs)
        spool_notice(false, "The last stall samples of %zu instructions were lost.",
                     stalls->last.remainingNumPcs);
    return NULL;
}

static struct error *close_probe(struct probe *probe) {
    struct stalls *stalls = probe->state;
    if (!stalls)
        return NULL;
    /* If this fails, CUPTI may still write to the buffers. */
    if (stalls->is_enabled)
        TRY(disable(probe));
    free(stalls->batch.pPcData);
    free(stalls->last.pPcData);
    free(TAKE(probe->state));
    return NULL;
}

static void explain(const struct tally_coverage *coverage) {
    spool_notice(false,
                 "%zu of %zu kernels have no stall samples, such as %.200s. A kernel needs some "
                 "tens of microseconds in all to be sampled.",
                 coverage->uncounted, coverage->chosen, coverage->example);
}

const struct source_method source_stalls = {false, open_probe, collect, close_probe, explain};
