#include "inject/api.h"

#include <fnmatch.h>
#include <string.h>

#include "inject/graph_memory.h"
#include "inject/hazards.h"
#include "inject/hooks.h"
#include "inject/memory.h"

enum { MAX_CALLBACK_ID = 2048 };

/* The first match counts. A hook that reads parameters is tied to the exact version of its
 * function. */
static const struct api_rule rules[] = {
    {"cuLaunchKernel", API_LAUNCH, .form = LAUNCH_PLAIN},
    {"cuLaunchKernelEx", API_LAUNCH, .form = LAUNCH_EXTENSIBLE},
    {"cuLaunchCooperativeKernel", API_LAUNCH, .form = LAUNCH_COOPERATIVE},
    {"cuLaunch?(Grid*|CooperativeKernelMultiDevice)", API_LAUNCH},
    {"cuGraphLaunch", API_GRAPH_LAUNCH, .exit = graph_memory_launched},
    {"cuGraphLaunch*", API_GRAPH_LAUNCH},
    {"cuMemcpy*", API_COPY},
    {"cuMemsetD*", API_MEMSET},
    {"cuMem@(Prefetch|Advise|Discard)*", API_PREFETCH},
    {"cu@(Ctx|Stream|Event)Synchronize*", API_SYNC, .exit = memory_pools_changed},

    {"cuMemAlloc_v2", API_ALLOC, .exit = memory_alloc_device},
    {"cuMemAllocPitch_v2", API_ALLOC, .exit = memory_alloc_pitched},
    {"cuMemAllocManaged", API_ALLOC, .exit = memory_alloc_managed},
    {"cuMem@(AllocHost_v2|HostAlloc)", API_ALLOC, .exit = memory_alloc_pinned},
    {"cuMemHostRegister?(_v2)", API_ALLOC, .exit = memory_register},
    {"cuMemAllocAsync", API_ALLOC, .exit = memory_alloc_async},
    {"cuMemAllocFromPoolAsync", API_ALLOC, .exit = memory_alloc_from_pool},
    {"cuArrayCreate_v2", API_ALLOC, .exit = memory_alloc_array},
    {"cuArray3DCreate_v2", API_ALLOC, .exit = memory_alloc_array_3d},
    {"cuMipmappedArrayCreate", API_ALLOC, .exit = memory_alloc_mipmapped},
    {"cuMemCreate", API_ALLOC, .exit = memory_create},
    {"cuMemMap", API_ALLOC, .exit = memory_map},
    {"cuMemRetainAllocationHandle", API_UNRECORDED, .exit = memory_retain},
    {"cuMem@(Free_v2|FreeHost|HostUnregister)", API_FREE, memory_free_enter, memory_free_exit},
    {"cuMemFreeAsync", API_FREE, memory_free_async_enter, memory_free_exit},
    {"cu@(ArrayDestroy|MipmappedArrayDestroy|MemRelease)", API_FREE, memory_release_enter,
     memory_free_exit},
    {"cuMemUnmap", API_FREE, .exit = memory_unmap},
    {"cu@(MemPoolTrimTo|DeviceGraphMemTrim)", API_FREE, .exit = memory_pools_changed},
    {"cuMemPoolDestroy", API_FREE, memory_pool_destroy},

    {"cuLibraryGetManaged", API_UNRECORDED, .exit = hazards_shared},
    {"cuGraphInstantiate?(_v2|WithFlags|WithParams)", API_MODULE,
     .exit = graph_memory_instantiated},
    {"cu@(ModuleLoad|LibraryLoad|LinkAdd|LinkComplete|FuncLoad|GraphInstantiate)*", API_MODULE},
    {"cu@(Module|Library)Unload", API_UNRECORDED, hook_module_unload},
    {"cuDevicePrimaryCtxRetain", API_CONTEXT, .exit = hook_primary_retain},
    {"cuDevicePrimaryCtxRelease*", API_CONTEXT, hook_primary_release},
    {"cu@(CtxDestroy|DevicePrimaryCtxReset)*", API_CONTEXT, hook_context_destroy},
    {"cuCtxCreate*", API_CONTEXT},

    {"cuStreamCreate?(WithPriority)", API_UNRECORDED, .exit = hazards_stream_created},
    {"cuGreenCtx?(Stream)Create", API_UNRECORDED, .exit = hazards_shared},
    {"cuMemSetAccess", API_UNRECORDED, .exit = hazards_access_set},
    {"cu@(Ipc|CtxEnablePeer|MemExport|MemImport|MemPoolExport|MemPoolImport|MemPoolSetAccess|"
     "MulticastCreate|ImportExternal|GraphicsMap)*",
     API_UNRECORDED, .exit = hazards_shared},
    {"cuStreamBeginCapture*", API_UNRECORDED, hook_capture_begin_enter, hook_capture_begin_exit},
    {"cuStreamEndCapture", API_UNRECORDED, .exit = hook_capture_end},
    {"cuGraphAddKernelNode_v2", API_UNRECORDED, .exit = hook_kernel_node},
    {"cuGraphExecUpdate?(_v2)", API_UNRECORDED, .exit = graph_memory_updated},
    {"cuGraphExecDestroy", API_UNRECORDED, graph_memory_destroying},
    {"cu@(Func|Kernel)SetCacheConfig", API_UNRECORDED, .exit = hook_cache_config},
    {"cuProfilerStart", API_UNRECORDED, .exit = hook_profiler_start},
    {"cuProfilerStop", API_UNRECORDED, .exit = hook_profiler_stop},
};

static struct api apis[MAX_CALLBACK_ID];

static bool cut_suffix(char *name, const char *pattern) {
    char *suffix = strrchr(name, '_');
    if (!suffix || fnmatch(pattern, suffix, FNM_EXTMATCH) != 0)
        return false;
    *suffix = '\0';
    return true;
}

static bool classify(struct api *api, const char *name) {
    snprintf(api->name, sizeof api->name, "%s", name);
    api->per_thread_default = cut_suffix(api->name, "_pt@(sz|ds)");
    for (size_t i = 0; i < COUNT_OF(rules) && !api->rule; i++)
        if (fnmatch(rules[i].pattern, api->name, FNM_EXTMATCH) == 0)
            api->rule = &rules[i];
    cut_suffix(api->name, "_v[0-9]");
    return api->rule;
}

/* CUPTI refuses the functions that are newer than the driver, which no program can call. */
static struct error *enable(CUpti_SubscriberHandle subscriber, CUpti_CallbackId id) {
    CUptiResult result = cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    if (result == CUPTI_ERROR_INVALID_PARAMETER && id != CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel)
        return NULL;
    return cupti_error("cuptiEnableCallback", result);
}

struct error *api_enable(CUpti_SubscriberHandle subscriber) {
    for (CUpti_CallbackId id = 1; id < MAX_CALLBACK_ID; id++) {
        const char *name = NULL;
        if (cupti.GetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) == CUPTI_SUCCESS && name &&
            classify(&apis[id], name))
            TRY(enable(subscriber, id));
    }
    return NULL;
}

struct api *api_find(CUpti_CallbackId id) {
    return id < MAX_CALLBACK_ID && apis[id].rule ? &apis[id] : NULL;
}
