/* Streams, events, launches and capture. */
#include <string.h>

#include "tests/double/driver/driver.h"

struct CUevent_st {
    CUcontext context;
    uint32_t context_id;
    CUstream stream; /* NULL for the whole context. */
    uint64_t up_to;
};

static _Thread_local CUstreamCaptureMode capture_mode;

static CUresult create_stream(CUstream *stream, unsigned flags) {
    *stream = stream_create(current_context(), !(flags & CU_STREAM_NON_BLOCKING));
    notify_resource(CUPTI_CBID_RESOURCE_STREAM_CREATED, current_context(), *stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    API(cuStreamCreate, create_stream(stream, flags), stream, flags);
}

CUresult cuStreamSynchronize(CUstream stream) {
    API(cuStreamSynchronize, work_wait(current_context(), stream_resolve(stream), work_submitted()),
        stream);
}

CUresult cuStreamQuery(CUstream stream) {
    API(cuStreamQuery, work_query(current_context(), stream_resolve(stream), UINT64_MAX), stream);
}

/* Events last as long as the process, so that the use of a dead one can be caught. */
static CUresult create_event(CUevent *event) {
    static struct CUevent_st events[4096];
    static _Atomic size_t count;
    CUcontext context = current_context();
    if (!context)
        return CUDA_ERROR_INVALID_CONTEXT;
    *event = &events[count++ % COUNT_OF(events)];
    **event = (struct CUevent_st){context, context->id};
    return CUDA_SUCCESS;
}

static CUevent live(CUevent event) {
    require(event->context_id && event->context->id == event->context_id,
            "an event was used after it, or its context, was destroyed");
    return event;
}

static CUresult record_event(CUevent event, CUstream stream) {
    if (!stream && context_is_capturing(event->context)) {
        double_invalidate_captures(event->context);
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    }
    event->stream = stream;
    event->up_to = work_submitted();
    return CUDA_SUCCESS;
}

static CUresult query_event(CUevent event) {
    if (capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL && context_is_capturing(NULL)) {
        double_invalidate_captures(NULL);
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    }
    return work_query(event->context, event->stream, event->up_to);
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    API(cuEventCreate, create_event(event), event, flags);
}

CUresult cuEventDestroy(CUevent event) {
    API(cuEventDestroy, ANSWER(&live(event)->context_id, 0), event);
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    API(cuEventRecord, record_event(live(event), stream_resolve(stream)), event, stream);
}

CUresult cuCtxRecordEvent(CUcontext context, CUevent event) {
    API(cuCtxRecordEvent,
        live(event)->context == context ? record_event(event, NULL) : CUDA_ERROR_INVALID_HANDLE,
        context, event);
}

CUresult cuEventQuery(CUevent event) {
    API(cuEventQuery, query_event(live(event)), event);
}

CUresult cuEventSynchronize(CUevent event) {
    API(cuEventSynchronize, work_wait(live(event)->context, event->stream, event->up_to), event);
}

static void load_lazily(struct double_kernel *kernel) {
    if (__atomic_exchange_n(&kernel->loaded, true, __ATOMIC_RELAXED))
        return;
    int64_t start_ns = clock_now_ns();
    usleep(100);
    if (tool)
        tool->module_loaded(current_correlation, start_ns, clock_now_ns());
}

static _Atomic int64_t heat;

void double_cool(void) {
    heat = 0;
}

static int64_t throttled(int64_t duration_ns) {
    return ++heat > setting("DOUBLE_THROTTLE_AFTER", INT64_MAX) ? duration_ns / 4 * 5 : duration_ns;
}

static CUresult launch(const CUlaunchConfig *config, CUfunction function, void **arguments) {
    if (config->blockDimX * config->blockDimY * config->blockDimZ > 1024)
        return CUDA_ERROR_INVALID_VALUE;
    struct work work = {
        .kind = WORK_KERNEL,
        .kernel = kernel_of(function),
        .grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
        .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
        .shared_bytes = config->sharedMemBytes,
        .data = *(CUdeviceptr *)arguments[0],
        .duration_ns = throttled(*(int64_t *)arguments[1]),
    };
    for (unsigned i = 0; i < config->numAttrs; i++)
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            memcpy(work.cluster, &config->attrs[i].value.clusterDim, sizeof work.cluster);
    cubin_announce(work.kernel);
    load_lazily(work.kernel);
    return stream_submit(config->hStream, work);
}

#define LAUNCH_PARAMETERS                                                                       \
    CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, \
        unsigned shared, CUstream stream, void **arguments
#define LAUNCH_ARGUMENTS f, gx, gy, gz, bx, by, bz, shared, stream, arguments
#define LAUNCH_ON(on) launch(&(CUlaunchConfig){gx, gy, gz, bx, by, bz, shared, on}, f, arguments)

CUresult cuLaunchKernel(LAUNCH_PARAMETERS, void **extra) {
    API_OF_KERNEL(cuLaunchKernel, kernel_of(f)->name, LAUNCH_ON(stream), LAUNCH_ARGUMENTS, extra);
}

CUresult cuLaunchKernel_ptsz(LAUNCH_PARAMETERS, void **extra) {
    API_OF_KERNEL(cuLaunchKernel_ptsz, kernel_of(f)->name,
                  LAUNCH_ON(stream ?: CU_STREAM_PER_THREAD), LAUNCH_ARGUMENTS, extra);
}

CUresult cuLaunchCooperativeKernel(LAUNCH_PARAMETERS) {
    API_OF_KERNEL(cuLaunchCooperativeKernel, kernel_of(f)->name, LAUNCH_ON(stream),
                  LAUNCH_ARGUMENTS);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **arguments,
                          void **extra) {
    API_OF_KERNEL(cuLaunchKernelEx, kernel_of(f)->name, launch(config, f, arguments), config, f,
                  arguments, extra);
}

static CUresult begin_capture(CUstream stream) {
    static uint32_t last_id;
    HOLD(&device_lock);
    stream->capture = calloc(1, sizeof *stream->capture);
    require(stream->capture, "out of memory");
    stream->capture->id = ++last_id;
    stream->capture_invalid = false;
    return CUDA_SUCCESS;
}

static CUresult end_capture(CUstream stream, CUgraph *graph) {
    HOLD(&device_lock);
    *graph = TAKE(stream->capture);
    return stream->capture_invalid ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

static CUresult exchange_capture_mode(CUstreamCaptureMode *mode) {
    CUstreamCaptureMode former = capture_mode;
    capture_mode = *mode;
    return ANSWER(mode, former);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    API(cuThreadExchangeStreamCaptureMode, exchange_capture_mode(mode), mode);
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
    API(cuStreamBeginCapture, begin_capture(stream_resolve(stream)), stream, mode);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
    API(cuStreamEndCapture, end_capture(stream_resolve(stream), graph), stream, graph);
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
    API(cuStreamIsCapturing,
        ANSWER(status, stream_resolve(stream)->capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                       : CU_STREAM_CAPTURE_STATUS_NONE),
        stream, status);
}
