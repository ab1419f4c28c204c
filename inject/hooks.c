#include "inject/hooks.h"

#include <stdatomic.h>

#include "inject/audit.h"
#include "inject/contexts.h"
#include "inject/counters/counters.h"
#include "inject/functions.h"
#include "inject/settings.h"
#include "inject/spool.h"
#include "inject/window.h"

static atomic_int primary_users[DRIVER_MAX_DEVICES];

static atomic_int *users_of(const struct call *call, bool is_retain) {
    CUdevice device = is_retain ? ((const cuDevicePrimaryCtxRetain_params *)call->params)->dev
                                : ((const cuDevicePrimaryCtxRelease_v2_params *)call->params)->dev;
    return &primary_users[(unsigned)device % DRIVER_MAX_DEVICES];
}

void hook_primary_retain(const struct call *call) {
    if (call->result == CUDA_SUCCESS)
        ++*users_of(call, true);
}

void hook_primary_release(const struct call *call) {
    if (--*users_of(call, false) <= 0)
        hook_context_destroy(call);
}

void hook_context_destroy(const struct call *call) {
    counters_interrupt(call->thread);
    hook_module_unload(call);
}

void hook_module_unload(const struct call *call) {
    if (settings.source)
        source_interrupt(call->thread);
}

/* Counted from before it begins, so that no other thread can take the stream for free meanwhile. */
void hook_capture_begin_enter(const struct call *call) {
    (void)call;
    contexts_count_capture(+1);
}

void hook_capture_begin_exit(const struct call *call) {
    if (call->result != CUDA_SUCCESS)
        contexts_count_capture(-1);
}

void hook_capture_end(const struct call *call) {
    if (call->result == CUDA_SUCCESS || call->result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
        call->result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
        contexts_count_capture(-1);
}

void hook_kernel_node(const struct call *call) {
    const CUDA_KERNEL_NODE_PARAMS *node =
        ((const cuGraphAddKernelNode_v2_params *)call->params)->nodeParams;
    if (call->result != CUDA_SUCCESS)
        return;
    struct function_build build = {node->blockDimX * node->blockDimY * node->blockDimZ,
                                   node->sharedMemBytes};
    functions_learn(node->func ?: (CUfunction)node->kern, NULL, build, NULL, call->context);
    audit_graph_has_kernel();
}

/* cuKernelSetCacheConfig's parameters begin the same way. */
void hook_cache_config(const struct call *call) {
    const cuFuncSetCacheConfig_params *params = call->params;
    if (call->result == CUDA_SUCCESS)
        functions_set_cache_config(params->hfunc, params->config);
}

void hook_profiler_start(const struct call *call) {
    (void)call;
    if (settings.profiler_api)
        window_request(true);
}

void hook_profiler_stop(const struct call *call) {
    (void)call;
    if (settings.profiler_api)
        window_request(false);
}
