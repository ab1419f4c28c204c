/* Initialisation, callbacks, devices and contexts. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#include "tests/double/driver/driver.h"

const struct tool *tool;
_Thread_local uint32_t current_correlation;

static pid_t initialized_in;
static bool forked;
static _Atomic uint32_t next_correlation, last_context_id;
static struct CUctx_st contexts[MAX_DEVICES];
static _Thread_local CUcontext context_stack[8];
static _Thread_local size_t context_depth;

void double_attach(const struct tool *attached) {
    tool = attached;
}

bool double_is_initialized(void) {
    return initialized_in && !forked;
}

CUcontext current_context(void) {
    return context_stack[context_depth];
}

CUcontext device_context(int device) {
    return &contexts[device];
}

static void notify_call(struct call *call, CUpti_ApiCallbackSite site) {
    call->data.callbackSite = site;
    call->data.context = current_context();
    call->data.contextUid = call->data.context ? call->data.context->id : 0;
    if (tool && !forked)
        tool->callback(CUPTI_CB_DOMAIN_DRIVER_API, call->id, &call->data);
}

bool call_enter(struct call *call) {
    call->data.correlationId = next_correlation++ ?: next_correlation++; /* 0 means none. */
    call->data.correlationData = &call->correlation_data;
    call->data.functionReturnValue = &call->result;
    notify_call(call, CUPTI_API_ENTER);
    current_correlation = call->data.correlationId;
    call->result = double_is_initialized() ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
    return !call->result;
}

CUresult call_exit(struct call *call) {
    notify_call(call, CUPTI_API_EXIT);
    return call->result;
}

void notify_resource(CUpti_CallbackId id, CUcontext context, CUstream stream) {
    CUpti_ResourceData data = {.context = context, .resourceHandle.stream = stream};
    if (tool)
        tool->callback(CUPTI_CB_DOMAIN_RESOURCE, id, &data);
}

static void mark_forked(void) {
    forked = true;
}

/* As in the real driver, the injection library starts before any other call can succeed. */
static void initialize(void) {
    next_correlation = (uint32_t)setting("DOUBLE_FIRST_CORRELATION", 1);
    pthread_atfork(NULL, NULL, mark_forked);
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*inject)(void) = library ? dlsym(library, "InitializeInjection") : NULL;
    if (inject)
        inject();
    initialized_in = getpid();
    notify_resource(CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, NULL, NULL);
}

static int device_count(void) {
    return (int)setting("DOUBLE_DEVICES", 1);
}

CUresult cuInit(unsigned flags) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize);
    API(cuInit, device_count() ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE, flags);
}

CUresult cuDriverGetVersion(int *version) {
    return ANSWER(version, 13000);
}

CUresult cuGetErrorName(CUresult result, const char **name) {
    static _Thread_local char text[32];
    snprintf(text, sizeof text, "CUDA_ERROR_%d", result);
    return ANSWER(name, text);
}

CUresult cuDeviceGetCount(int *count) {
    API(cuDeviceGetCount, ANSWER(count, device_count()), count);
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
    API(cuDeviceGetName, (snprintf(name, size, "Double %d", device), CUDA_SUCCESS), name, size,
        device);
}

/* Tests that run at once have folders of their own, and so devices of their own. */
static CUuuid device_uuid(CUdevice device) {
    CUuuid uuid = {{(char)device}};
    const char *folder = getenv("DOUBLE_STATE") ?: "";
    for (size_t i = 0; folder[i]; i++)
        uuid.bytes[1 + i % 15] ^= folder[i];
    return uuid;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) {
    API(cuDeviceGetUuid, ANSWER(uuid, device_uuid(device)), uuid, device);
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
    API(cuDeviceTotalMem, ANSWER(bytes, (size_t)80 << 30), bytes, device);
}

/* An H100's. */
static int attribute_value(CUdevice_attribute attribute) {
#define IS(name, value) [CU_DEVICE_ATTRIBUTE_##name] = value
    static const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
        IS(COMPUTE_CAPABILITY_MAJOR, 9),
        IS(MULTIPROCESSOR_COUNT, 132),
        IS(WARP_SIZE, 32),
        IS(MAX_THREADS_PER_BLOCK, 1024),
        IS(MAX_THREADS_PER_MULTIPROCESSOR, 2048),
        IS(MAX_BLOCKS_PER_MULTIPROCESSOR, 32),
        IS(MAX_REGISTERS_PER_BLOCK, 65536),
        IS(MAX_REGISTERS_PER_MULTIPROCESSOR, 65536),
        IS(MAX_SHARED_MEMORY_PER_BLOCK, 49152),
        IS(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 232448),
        IS(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 233472),
        IS(RESERVED_SHARED_MEMORY_PER_BLOCK, 1024),
        IS(L2_CACHE_SIZE, 52428800),
        IS(CLOCK_RATE, 1980000),
        IS(MEMORY_CLOCK_RATE, 2619000),
        IS(GLOBAL_MEMORY_BUS_WIDTH, 5120),
        IS(ASYNC_ENGINE_COUNT, 3),
        IS(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 2),
        IS(MANAGED_MEMORY, 1),
        IS(CONCURRENT_MANAGED_ACCESS, 1),
    };
    return values[attribute];
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    API(cuDeviceGetAttribute, ANSWER(value, attribute_value(attribute)), value, attribute, device);
}

static CUresult retain(CUcontext *out, CUdevice device) {
    static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    if (device >= device_count())
        return CUDA_ERROR_INVALID_DEVICE;
    HOLD(&lock);
    CUcontext context = &contexts[device];
    if (!context->id) {
        *context = (struct CUctx_st){.device = device, .id = ++last_context_id};
        stream_create(context, true)->is_legacy = true;
        notify_resource(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, context, NULL);
    }
    context->users++;
    return ANSWER(out, context);
}

static CUresult destroy(CUcontext context) {
    if (!context->id)
        return CUDA_SUCCESS;
    notify_resource(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, context, NULL);
    double_wait_idle(context);
    context_destroy_streams(context);
    context_free_memory(context);
    context->id = 0;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    API(cuDevicePrimaryCtxRetain, retain(context, device), context, device);
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    API(cuDevicePrimaryCtxRelease,
        --contexts[device].users ? CUDA_SUCCESS : destroy(&contexts[device]), device);
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
    API(cuDevicePrimaryCtxReset, destroy(&contexts[device]), device);
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    API(cuCtxGetCurrent, ANSWER(context, current_context()), context);
}

CUresult cuCtxSetCurrent(CUcontext context) {
    API(cuCtxSetCurrent, ANSWER(&context_stack[context_depth], context), context);
}

CUresult cuCtxPushCurrent(CUcontext context) {
    API(cuCtxPushCurrent, ANSWER(&context_stack[++context_depth], context), context);
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    CUcontext ignored;
    API(cuCtxPopCurrent, ANSWER(context ?: &ignored, context_stack[context_depth--]), context);
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
    API(cuCtxEnablePeerAccess, CUDA_SUCCESS, peer, flags);
}

static CUresult without_parameters(CUpti_CallbackId id, const char *name, bool waits) {
    struct call call = {id, {.functionName = name}};
    if (call_enter(&call) && waits) {
        double_invalidate_captures(current_context());
        call.result = double_wait_idle(current_context());
    }
    return call_exit(&call);
}

CUresult cuCtxSynchronize(void) {
    return without_parameters(CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, __func__, true);
}

CUresult cuProfilerStart(void) {
    return without_parameters(CUPTI_DRIVER_TRACE_CBID_cuProfilerStart, __func__, false);
}

CUresult cuProfilerStop(void) {
    return without_parameters(CUPTI_DRIVER_TRACE_CBID_cuProfilerStop, __func__, false);
}
