#include "inject/hazards.h"

#include <stdatomic.h>

#include "common/prefix.h"
#include "inject/blocks.h"
#include "inject/contexts.h"
#include "inject/cubin.h"
#include "inject/functions.h"

static atomic_uint blocking_streams;
static atomic_bool any_nonblocking_stream, any_thread_stream, any_shared;

/* cuStreamCreateWithPriority's parameters begin the same way. */
void hazards_stream_created(const struct call *call) {
    if (((const cuStreamCreate_params *)call->params)->Flags & CU_STREAM_NON_BLOCKING)
        any_nonblocking_stream = true;
    else
        blocking_streams++;
}

void hazards_thread_stream_used(void) {
    if (!any_thread_stream)
        any_thread_stream = true;
}

void hazards_shared(const struct call *call) {
    if (call->result == CUDA_SUCCESS)
        any_shared = true;
}

void hazards_access_set(const struct call *call) {
    const cuMemSetAccess_params *params = call->params;
    for (size_t i = 0; call->result == CUDA_SUCCESS && i < params->count; i++)
        if (params->desc[i].location.type != CU_MEM_LOCATION_TYPE_DEVICE ||
            params->desc[i].location.id != contexts_device(call->context))
            any_shared = true;
}

/* Split sums and scans poll for the blocks of their own launch. They hold much of a framework's
 * time, so the kernels of these libraries are trusted. The reports' `kernel_library` would not do:
 * it takes any name that mentions a library, and a wrong guess here can hang the program. */
static bool polls_for_itself(const char *name) {
    static const char *const prefixes[] = {"_ZN2at",
                                           "_ZN14at_cuda_detail",
                                           "_ZN13pytorch_flash",
                                           "_ZN5flash",
                                           "_ZN3cub",
                                           "_ZN6thrust",
                                           "_ZN7cutlass",
                                           "_ZN5cudnn",
                                           "_ZN8cublasLt",
                                           "_ZN8cusparse",
                                           "cudnn_",
                                           "cutlass",
                                           "nvjet_",
                                           "ampere_",
                                           "turing_",
                                           "volta_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(name, prefixes[i]))
            return true;
    return strstr(name, "_xmma_") || strstr(name, "fmha_cutlass") ||
           strstr(name, "gemm_largek_lds");
}

static void poller_found(const char *name, enum polling polling) {
    if (!polls_for_itself(name))
        functions_mark_poller(name, polling);
}

void hazards_module_loaded(const void *cubin, size_t size) {
    cubin_find_pollers(cubin, size, poller_found);
    if (!any_shared && (cubin_has_managed_variable(cubin, size) ||
                        !cubin_find_printers(cubin, size, functions_mark_printer)))
        any_shared = true;
}

/* The barrier of a cooperative grid polls with the device's scope. */
bool hazards_polls(const struct launch *launch) {
    return functions_find(launch->name).polling >
           (launch_is_cooperative(launch) ? POLLS_DEVICE : POLLS_NOTHING);
}

/* Each pass would print again. The function's module must be loaded first, to be looked at. */
static bool prints(const struct launch *launch) {
    functions_load(launch->function, launch->context);
    return functions_find(launch->name).prints;
}

/* The legacy stream takes turns with every blocking stream. A created stream takes turns with the
 * legacy one, and so is alone while it is the only other; but a loop may be about to create the
 * stream of the kernel that this one waits for. Each thread has a default of its own. */
static bool stream_is_alone(CUstream stream, bool has_finished_before) {
    if (any_nonblocking_stream || stream == CU_STREAM_PER_THREAD)
        return false;
    return stream == CU_STREAM_LEGACY ||
           (has_finished_before && blocking_streams == 1 && !any_thread_stream);
}

/* Loading the module can show a managed variable, so that is asked again. */
bool hazards_none(const struct launch *launch, bool has_finished_before) {
    return !any_shared && !blocks_any_shared_with_host() &&
           stream_is_alone(launch->stream, has_finished_before) && !launch_points_to_host(launch) &&
           !prints(launch) && !hazards_polls(launch) && !any_shared;
}
