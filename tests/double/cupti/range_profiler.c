/* The range profiler. While it is started it takes every launch of its context, from any thread.
 * One process at a time can have a device's counters.
 *
 * With automatic ranges and kernel replay, a launch runs alone, once for each pass, and must not
 * be traced. With the user's ranges and replay, each start and stop is one pass, and only
 * patched kernels block. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>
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
    struct range *open;
    size_t pass, max_ranges, dropped;
} profilers[MAX_DEVICES];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool initialized, shut_down;

static void shut_down_at_exit(void) {
    shut_down = true;
}

static CUpti_RangeProfiler_Object *live(CUpti_RangeProfiler_Object *profiler) {
    require(!shut_down, "the profiler was used after its libraries had shut down");
    require(profiler && profiler->context && profiler->context->id == profiler->context_id,
            "the profiler was used while disabled, or after its context was destroyed");
    return profiler;
}

/* Starting, stopping and disabling synchronise, and so hang under a kernel that waits for the
 * caller. */
static void drain(CUpti_RangeProfiler_Object *profiler) {
    double_invalidate_captures(live(profiler)->context);
    double_wait_idle(profiler->context);
}

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params *params) {
    (void)params;
    if (!initialized)
        atexit(shut_down_at_exit);
    initialized = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerDeInitialize(CUpti_Profiler_DeInitialize_Params *params) {
    (void)params;
    initialized = false;
    return api_version < 130000 ? cuptiFinalize() : CUPTI_SUCCESS;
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
    drain(params->pRangeProfilerObject);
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
    const struct config_image *config = (const struct config_image *)params->pConfig;
    require(!profiler->image || config->count == profiler->taken.config.count,
            "a session's metrics are fixed until it is disabled");
    profiler->replays = params->replayMode == CUPTI_KernelReplay;
    if (profiler->started || profiler->replays != (params->range == CUPTI_AutoRange) ||
        image->magic != IMAGE_MAGIC || params->maxRangesPerPass > MAX_RANGES ||
        !params->numNestingLevels)
        return CUPTI_ERROR_INVALID_PARAMETER;
    profiler->image = image;
    profiler->taken = (struct counter_image){IMAGE_MAGIC, *config};
    profiler->max_ranges = params->maxRangesPerPass;
    profiler->pass = params->passIndex;
    profiler->dropped = 0;
    return CUPTI_SUCCESS;
}

static CUptiResult switch_to(CUpti_RangeProfiler_Object *profiler, bool started) {
    drain(profiler);
    HOLD(&lock);
    if (!profiler->image || profiler->started == started || profiler->open)
        return CUPTI_ERROR_INVALID_OPERATION;
    profiler->started = started;
    return CUPTI_SUCCESS;
}

static int64_t pass_cost_ns(void) {
    return setting("DOUBLE_PASS_US", 200) * NS_PER_US;
}

CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params *params) {
    double_cool();
    return switch_to(params->pRangeProfilerObject, true);
}

static struct range *find_range(CUpti_RangeProfiler_Object *profiler, const char *name) {
    struct counter_image *taken = &profiler->taken;
    for (size_t i = 0; name && i < taken->range_count; i++)
        if (strcmp(taken->ranges[i].name, name) == 0)
            return &taken->ranges[i];
    if (taken->range_count == profiler->max_ranges) {
        profiler->dropped++;
        return NULL;
    }
    struct range *range = &taken->ranges[taken->range_count++];
    snprintf(range->name, sizeof range->name, "%s", name ?: "");
    return range;
}

CUptiResult cuptiRangeProfilerPushRange(CUpti_RangeProfiler_PushRange_Params *params) {
    HOLD(&lock);
    CUpti_RangeProfiler_Object *profiler = live(params->pRangeProfilerObject);
    if (!profiler->started || profiler->replays || profiler->open ||
        !(profiler->open = find_range(profiler, params->pRangeName)))
        return CUPTI_ERROR_INVALID_OPERATION;
    profiler->open->passes[profiler->pass].taken = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerPopRange(CUpti_RangeProfiler_PopRange_Params *params) {
    HOLD(&lock);
    return TAKE(live(params->pRangeProfilerObject)->open) ? CUPTI_SUCCESS
                                                          : CUPTI_ERROR_INVALID_OPERATION;
}

static void add_launch(struct tally *tally, const struct work *work, bool traced) {
    tally->taken = true;
    tally->duration_ns += work->duration_ns;
    tally->tensor_ns += work->kernel->uses_tensor_cores ? work->duration_ns : 0;
    tally->traced_launches += traced;
}

struct counting count_launch(const struct work *work) {
    HOLD(&lock);
    CUpti_RangeProfiler_Object *profiler = &profilers[work->context->device];
    if (!profiler->started || profiler->context_id != work->context->id)
        return (struct counting){0};
    const struct config_image *config = &profiler->taken.config;
    if (!profiler->replays) {
        if (profiler->open)
            add_launch(&profiler->open->passes[profiler->pass], work, work->record);
        return (struct counting){config->patches_kernels};
    }
    if (setting("DOUBLE_NO_REPLAY", 0))
        return (struct counting){0};
    require(!work->graph, "a graph was launched under kernel replay");
    require(!work->record, "the record of a replayed launch keeps CUPTI from reusing its buffers");
    struct range *range = find_range(profiler, NULL);
    if (range && setting("DOUBLE_SHORT_REPLAY", 0)) {
        add_launch(&range->passes[config->passes - 1], work, false);
        return (struct counting){1};
    }
    for (size_t pass = 0; range && pass < config->passes; pass++)
        add_launch(&range->passes[pass], work, false);
    int runs = (int)config->passes;
    return (struct counting){runs, runs * (pass_cost_ns() + work->duration_ns)};
}

/* The trace shows a kernel of the profiler's own at the end of each of the user's passes. */
static void trace_own_kernel(CUcontext context) {
    static struct double_kernel kernel = {"WaitNs"};
    struct work work = {WORK_KERNEL,       context,
                        .kernel = &kernel, .start_ns = clock_now_ns(),
                        .grid = {1, 1, 1}, .block = {1, 1, 1}};
    work_submit(&work);
    usleep(pass_cost_ns() / NS_PER_US);
    work.end_ns = clock_now_ns();
    if (work.record)
        work_finish(&work);
}

CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params *params) {
    static _Atomic int64_t stops;
    CUpti_RangeProfiler_Object *profiler = params->pRangeProfilerObject;
    CUptiResult result = switch_to(profiler, false);
    if (result)
        return result;
    if (!profiler->replays) {
        trace_own_kernel(profiler->context);
        profiler->pass = (profiler->pass + 1) % profiler->taken.config.passes;
    }
    params->passIndex = profiler->pass;
    params->isAllPassSubmitted = profiler->pass == 0;
    return ++stops % setting("DOUBLE_FAIL_STOP_EVERY", INT64_MAX) ? CUPTI_SUCCESS
                                                                  : CUPTI_ERROR_UNKNOWN;
}

CUptiResult cuptiRangeProfilerDecodeData(CUpti_RangeProfiler_DecodeData_Params *params) {
    HOLD(&lock);
    CUpti_RangeProfiler_Object *profiler = live(params->pRangeProfilerObject);
    if (!profiler->image || profiler->started)
        return CUPTI_ERROR_INVALID_OPERATION;
    *profiler->image = profiler->taken;
    params->numOfRangeDropped = profiler->dropped;
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiRangeProfilerGetCounterDataInfo(CUpti_RangeProfiler_GetCounterDataInfo_Params *params) {
    params->numTotalRanges = ((const struct counter_image *)params->pCounterDataImage)->range_count;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerCounterDataGetRangeInfo(
    CUpti_RangeProfiler_CounterData_GetRangeInfo_Params *params) {
    const struct counter_image *image = (const struct counter_image *)params->pCounterDataImage;
    if (params->rangeIndex >= image->range_count)
        return CUPTI_ERROR_INVALID_PARAMETER;
    params->rangeName = image->ranges[params->rangeIndex].name;
    return CUPTI_SUCCESS;
}
