/* PM sampling of the kernels that other processes have logged. Samples come late, so that those
 * processes have had the time to log them. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "tests/double/cupti/sampling.h"

#define LATENESS_NS (150 * NS_PER_MS)

struct logged_kernel {
    int64_t start_ns, end_ns, uses_tensor_cores;
};

struct fake_sample {
    int64_t start_ns, end_ns;
    double plain_ns, tensor_ns;
};

struct fake_image {
    size_t capacity, count;
    struct fake_sample samples[];
};

static struct CUpti_PmSampling_Object {
    int log;
    off_t log_offset;
    bool enabled, has_started, is_running, is_torn;
    int64_t interval_ns, next_ns, realtime_offset;
    struct logged_kernel *kernels;
    size_t kernel_count, kernel_capacity;
} sampler;

/* Amounts for each nanosecond of a kernel, or percentages while one runs. The first match counts.
 */
static const struct pm_metric {
    const char *part;
    int pass; /* 0 fits with any. */
    double plain, tensor, constant, always;
} metrics[] = {
    {"dram__bytes.sum.peak", 0, .constant = 1280},
    {"lts__t_bytes.sum.peak", 0, .constant = 5120},
    {".sum.peak_sustained", 0, .constant = 16896},
    {"sm__cycles_active", 0, 100, 100},
    {"warps_active", 0, 75, 25},
    {"dram__bytes_read", 0, DOUBLE_DRAM_READ_BYTES_PER_NS, 100},
    {"dram__bytes_write", 0, 100, 100},
    {"lts__t_bytes", 0, 1500, 1500},
    {"pcie__"},
    {"cycles_elapsed", 0, .always = 2},
    {"pipe_tensor", 1, 0, 80},
    {"pipe_fma", 1, 10, 5},
    {"pipe_fp64", 1},
    {"sm__inst_executed_realtime", 1, 100, 100},
    {"l1tex__t_sectors", 2, 8 * DOUBLE_SECTORS_PER_REQUEST, 8},
    {"global_op_ld.ratio", 2, .constant = 0.5},
    {"lg_cmd_read", 3, 4, 4},
};

static const struct pm_metric *find_metric(const char *name) {
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        if (strstr(name, metrics[i].part))
            return &metrics[i];
    return NULL;
}

int pm_metric_pass(const char *name) {
    return find_metric(name) ? find_metric(name)->pass : -1;
}

CUptiResult pm_evaluate(CUpti_Profiler_Host_EvaluateToGpuValues_Params *params) {
    const struct fake_image *image = (const void *)params->pCounterDataImage;
    const struct fake_sample *sample = &image->samples[params->rangeIndex];
    double duration_ns = (double)(sample->end_ns - sample->start_ns);
    for (size_t i = 0; i < params->numMetrics; i++) {
        const struct pm_metric *metric = find_metric(params->ppMetricNames[i]);
        if (!metric)
            return CUPTI_ERROR_INVALID_METRIC_NAME;
        double amount = metric->plain * sample->plain_ns + metric->tensor * sample->tensor_ns;
        params->pMetricValues[i] =
            metric->constant + metric->always * duration_ns +
            amount / (strstr(params->ppMetricNames[i], "pct_of_peak") ? duration_ns : 1);
    }
    return CUPTI_SUCCESS;
}

static int open_log(int device, int flags) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/kernels%d", getenv("DOUBLE_STATE") ?: ".", device);
    int fd = open(path, flags | O_CREAT | O_CLOEXEC, 0600);
    require(fd >= 0, "DOUBLE_STATE is not a writable folder");
    return fd;
}

void pm_work_finished(const struct work *work) {
    static int is_sampled = -1;
    is_sampled = is_sampled < 0 ? (int)setting("DOUBLE_SAMPLED", 0) : is_sampled;
    if (!is_sampled || work->kind != WORK_KERNEL)
        return;
    CLEANUP(close_at) int log = open_log(work->context->device, O_WRONLY | O_APPEND);
    struct logged_kernel kernel = {work->start_ns, work->end_ns, work->kernel->uses_tensor_cores};
    require(write(log, &kernel, sizeof kernel) == sizeof kernel, "cannot log a kernel");
}

CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params *params) {
    CUptiResult refusal = (CUptiResult)setting("DOUBLE_COUNTER_ERROR", CUPTI_SUCCESS);
    if (refusal || sampler.enabled)
        return refusal ?: CUPTI_ERROR_INVALID_OPERATION;
    sampler = (CUpti_PmSampling_Object){.log = open_log((int)params->deviceIndex, O_RDONLY),
                                        .enabled = true};
    params->pPmSamplingObject = &sampler;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingDisable(CUpti_PmSampling_Disable_Params *params) {
    params->pPmSamplingObject->enabled = false;
    close(sampler.log);
    free(TAKE(sampler.kernels));
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params *params) {
    sampler.interval_ns = (int64_t)params->samplingInterval;
    return ((const struct config_image *)params->pConfig)->passes == 1 ? CUPTI_SUCCESS
                                                                       : CUPTI_ERROR_NOT_SUPPORTED;
}

CUptiResult cuptiPmSamplingStart(CUpti_PmSampling_Start_Params *params) {
    if (params->pPmSamplingObject->has_started)
        return CUPTI_ERROR_UNKNOWN;
    sampler.has_started = sampler.is_running = sampler.is_torn = true;
    sampler.next_ns = clock_now_ns();
    sampler.realtime_offset = clock_read_ns(CLOCK_REALTIME) - clock_now_ns();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStop(CUpti_PmSampling_Stop_Params *params) {
    params->pPmSamplingObject->is_running = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterDataSize(CUpti_PmSampling_GetCounterDataSize_Params *params) {
    params->counterDataSize =
        sizeof(struct fake_image) + params->maxSamples * sizeof(struct fake_sample);
    return CUPTI_SUCCESS;
}

/* As on a real GPU, this spoils the sample that has partly arrived. */
CUptiResult cuptiPmSamplingCounterDataImageInitialize(
    CUpti_PmSampling_CounterDataImage_Initialize_Params *params) {
    *(struct fake_image *)params->pCounterData = (struct fake_image){
        (params->counterDataSize - sizeof(struct fake_image)) / sizeof(struct fake_sample)};
    sampler.is_torn = true;
    return CUPTI_SUCCESS;
}

/* A record that lies across two pages can be seen half written. */
static bool read_kernel(struct logged_kernel *kernel) {
    if (pread(sampler.log, kernel, sizeof *kernel, sampler.log_offset) != sizeof *kernel)
        return false;
    sampler.log_offset += sizeof *kernel;
    return true;
}

/* Keeps only the kernels that may still meet a sample. */
static void read_log(void) {
    size_t kept = 0;
    for (size_t i = 0; i < sampler.kernel_count; i++)
        if (sampler.kernels[i].end_ns > sampler.next_ns)
            sampler.kernels[kept++] = sampler.kernels[i];
    for (struct logged_kernel kernel; read_kernel(&kernel);) {
        if (kernel.end_ns <= sampler.next_ns)
            continue;
        /* ASan's realloc always copies, so growing by one would never catch up with a backlog. */
        if (kept == sampler.kernel_capacity) {
            sampler.kernel_capacity = 2 * kept + 1;
            sampler.kernels = reallocarray(sampler.kernels, sampler.kernel_capacity, sizeof kernel);
            require(sampler.kernels, "out of memory");
        }
        sampler.kernels[kept++] = kernel;
    }
    sampler.kernel_count = kept;
}

static struct fake_sample next_sample(void) {
    struct fake_sample sample = {sampler.next_ns, sampler.next_ns + sampler.interval_ns};
    for (size_t i = 0; i < sampler.kernel_count; i++) {
        const struct logged_kernel *kernel = &sampler.kernels[i];
        int64_t start_ns = kernel->start_ns > sample.start_ns ? kernel->start_ns : sample.start_ns;
        int64_t end_ns = kernel->end_ns < sample.end_ns ? kernel->end_ns : sample.end_ns;
        if (end_ns > start_ns)
            *(kernel->uses_tensor_cores ? &sample.tensor_ns : &sample.plain_ns) +=
                (double)(end_ns - start_ns);
    }
    sample.plain_ns += sampler.is_torn ? 1e9 : 0;
    sampler.is_torn = false;
    sampler.next_ns = sample.end_ns;
    int64_t done_ns =
        clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + setting("DOUBLE_SAMPLE_COST_US", 0) * NS_PER_US;
    while (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < done_ns)
        continue;
    return sample;
}

CUptiResult cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params *params) {
    static int64_t decodes;
    if (++decodes == setting("DOUBLE_OVERFLOW_AT", 0))
        sampler.is_running = false;
    params->overflow = !sampler.is_running;
    if (params->overflow)
        return CUPTI_ERROR_OUT_OF_MEMORY;
    struct fake_image *image = (void *)params->pCounterDataImage;
    int64_t until_ns = clock_now_ns() - LATENESS_NS;
    read_log();
    while (sampler.next_ns + sampler.interval_ns < until_ns && image->count < image->capacity)
        image->samples[image->count++] = next_sample();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterDataInfo(CUpti_PmSampling_GetCounterDataInfo_Params *params) {
    params->numCompletedSamples = ((const struct fake_image *)params->pCounterDataImage)->count;
    params->numPopulatedSamples = params->numCompletedSamples + 1;
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiPmSamplingCounterDataGetSampleInfo(CUpti_PmSampling_CounterData_GetSampleInfo_Params *params) {
    const struct fake_sample *sample =
        &((const struct fake_image *)params->pCounterDataImage)->samples[params->sampleIndex];
    params->startTimestamp = (uint64_t)(sample->start_ns + sampler.realtime_offset);
    params->endTimestamp = (uint64_t)(sample->end_ns + sampler.realtime_offset);
    return CUPTI_SUCCESS;
}
