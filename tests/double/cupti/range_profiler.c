/* The range profiler, with automatic ranges. While it is started it takes every launch of its
 * context, from any thread. One process at a time can have a device's counters. */
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>

#include "tests/double/cupti/inside.h"

enum { IMAGE_MAGIC = 0x696d6167 };

static struct CUpti_RangeProfiler_Object {
    CUcontext context; /* NULL unless enabled. */
    uint32_t context_id;
    int hardware;
    bool started, replays;
    struct counter_image *image;
    struct counter_image taken;
    size_t max_ranges, dropped;
} profilers[MAX_DEVICES];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool initialized, shut_down;

static void shut_down_at_exit(void) {
    shut_down = true;
}

static CUpti_RangeProfiler_Object *live(CUpti_RangeProfiler_Object *profiler) {
    require(!shut_down, "the profiler was used after its libraries had shut down");
    require(profiler && profiler->context && profiler->context->id == profiler->context_id,
            "the profiler was used while disabled, or after its context was destroyed");
    return profiler;
}

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params *params) {
    (void)params;
    if (!initialized)
        atexit(shut_down_at_exit);
    initialized = true;
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiProfilerGetCounterAvailability(CUpti_Profiler_GetCounterAvailability_Params *params) {
    params->counterAvailabilityImageSize = 8;
    return (CUptiResult)setting("DOUBLE_COUNTER_ERROR", CUPTI_SUCCESS);
}

/* Returns -1 if another process has them. */
static int take_hardware(int device) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/counters%d", getenv("DOUBLE_STATE") ?: ".", device);
    int fd = open(path, O_CREAT | O_RDWR | O_CLOEXEC, 0600);
    require(fd >= 0, "DOUBLE_STATE is not a writable folder");
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return fd;
    close(fd);
    return -1;
}

CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params *params) {
    require(!shut_down, "the profiler was used after its libraries had shut down");
    CUptiResult refusal = (CUptiResult)setting("DOUBLE_COUNTER_ERROR", CUPTI_SUCCESS);
    if (refusal || !initialized || !params->ctx)
        return refusal ?: CUPTI_ERROR_NOT_INITIALIZED;
    HOLD(&lock);
    CUpti_RangeProfiler_Object *profiler = &profilers[params->ctx->device];
    if (profiler->context && profiler->context_id != params->ctx->id)
        close(profiler->hardware); /* Its context has gone. */
    int hardware = take_hardware(params->ctx->device);
    if (hardware < 0)
        return CUPTI_ERROR_HARDWARE_BUSY;
    *profiler = (CUpti_RangeProfiler_Object){params->ctx, params->ctx->id, hardware};
    params->pRangeProfilerObject = profiler;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerDisable(CUpti_RangeProfiler_Disable_Params *params) {
    require(place != IN_CALL_EXIT, "disabling the profiler in an exit callback crashes");
    HOLD(&lock);
    CUpti_RangeProfiler_Object *profiler = live(params->pRangeProfilerObject);
    flock(profiler->hardware, LOCK_UN);
    close(profiler->hardware);
    *profiler = (CUpti_RangeProfiler_Object){0};
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiRangeProfilerGetCounterDataSize(CUpti_RangeProfiler_GetCounterDataSize_Params *params) {
    live(params->pRangeProfilerObject);
    params->counterDataSize = sizeof(struct counter_image);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerCounterDataImageInitialize(
    CUpti_RangeProfiler_CounterDataImage_Initialize_Params *params) {
    live(params->pRangeProfilerObject);
    *(struct counter_image *)params->pCounterData = (struct counter_image){IMAGE_MAGIC};
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params *params) {
    HOLD(&lock);
    CUpti_RangeProfiler_Object *profiler = live(params->pRangeProfilerObject);
    struct counter_image *image = (struct counter_image *)params->pCounterDataImage;
    if (profiler->started || params->range != CUPTI_AutoRange || image->magic != IMAGE_MAGIC ||
        !params->maxRangesPerPass || !params->numNestingLevels)
        return CUPTI_ERROR_INVALID_PARAMETER;
    profiler->image = image;
    profiler->taken = (struct counter_image){
        IMAGE_MAGIC, .config = *(const struct config_image *)params->pConfig};
    profiler->replays = params->replayMode == CUPTI_KernelReplay;
    profiler->max_ranges = params->maxRangesPerPass;
    profiler->dropped = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params *params) {
    HOLD(&lock);
    CUpti_RangeProfiler_Object *profiler = live(params->pRangeProfilerObject);
    if (!profiler->image || profiler->started)
        return CUPTI_ERROR_INVALID_OPERATION;
    double_invalidate_captures(profiler->context);
    profiler->started = true;
    return CUPTI_SUCCESS;
}

struct counting count_launch(const struct work *work) {
    HOLD(&lock);
    CUpti_RangeProfiler_Object *profiler = &profilers[work->context->device];
    if (!profiler->started || profiler->context_id != work->context->id)
        return (struct counting){0};
    require(!work->graph, "a graph was launched while the profiler was started");
    struct counter_image *taken = &profiler->taken;
    if (taken->ranges == profiler->max_ranges) {
        profiler->dropped++;
    } else if (!taken->ranges++) {
        taken->duration_ns = work->duration_ns;
        taken->used_tensor_cores = work->kernel->uses_tensor_cores;
    }
    int runs = profiler->replays ? (int)taken->config.passes : 1;
    return (struct counting){runs, profiler->replays,
                             runs * setting("DOUBLE_PASS_US", 200) * NS_PER_US +
                                 (runs - 1) * work->duration_ns};
}

static bool has_all_passes(const CUpti_RangeProfiler_Object *profiler) {
    return profiler->replays || profiler->taken.config.passes == 1;
}

CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params *params) {
    static int64_t stops;
    HOLD(&lock);
    CUpti_RangeProfiler_Object *profiler = live(params->pRangeProfilerObject);
    if (!profiler->started)
        return CUPTI_ERROR_INVALID_OPERATION;
    profiler->started = false;
    params->isAllPassSubmitted = has_all_passes(profiler);
    return ++stops % setting("DOUBLE_FAIL_STOP_EVERY", INT64_MAX) ? CUPTI_SUCCESS
                                                                  : CUPTI_ERROR_UNKNOWN;
}

CUptiResult cuptiRangeProfilerDecodeData(CUpti_RangeProfiler_DecodeData_Params *params) {
    HOLD(&lock);
    CUpti_RangeProfiler_Object *profiler = live(params->pRangeProfilerObject);
    if (!profiler->image || profiler->started)
        return CUPTI_ERROR_INVALID_OPERATION;
    if (has_all_passes(profiler))
        *profiler->image = profiler->taken;
    params->numOfRangeDropped = profiler->dropped;
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiRangeProfilerGetCounterDataInfo(CUpti_RangeProfiler_GetCounterDataInfo_Params *params) {
    params->numTotalRanges = ((const struct counter_image *)params->pCounterDataImage)->ranges;
    return CUPTI_SUCCESS;
}
