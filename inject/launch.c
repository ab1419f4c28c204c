#include "inject/launch.h"

#include <sys/mman.h>

#include "gpu/driver.h"
#include "inject/contexts.h"
#include "inject/functions.h"
#include "inject/shapes.h"
#include "inject/spool.h"

#define SIZE_OF(from)                                                                         \
    (struct launch_size) {                                                                    \
        {(from)->gridDimX, (from)->gridDimY, (from)->gridDimZ},                               \
            {(from)->blockDimX, (from)->blockDimY, (from)->blockDimZ}, (from)->sharedMemBytes \
    }

bool launch_read(struct launch *launch, const CUpti_CallbackData *call, enum launch_form form,
                 bool per_thread_default) {
    if (form == LAUNCH_EXTENSIBLE) {
        const cuLaunchKernelEx_params *params = call->functionParams;
        if (!params->config)
            return false;
        launch->function = params->f;
        launch->size = SIZE_OF(params->config);
        launch->stream = params->config->hStream;
        launch->arguments = params->kernelParams;
        launch->extra = params->extra;
    } else {
        /* A cooperative launch has the same parameters, but for the last. */
        const cuLaunchKernel_params *params = call->functionParams;
        launch->function = params->f;
        launch->size = SIZE_OF(params);
        launch->stream = params->hStream;
        launch->arguments = params->kernelParams;
        launch->extra = form == LAUNCH_PLAIN ? params->extra : NULL;
    }
    launch->context = call->context;
    launch->name = call->symbolName;
    launch->correlation = call->correlationId;
    launch->cooperative = form == LAUNCH_COOPERATIVE;
    launch->stream = explicit_stream(launch->stream, per_thread_default);
    launch->captured = contexts_stream_is_capturing(launch->stream);
    return launch->function && launch->name;
}

static bool is_host_pointer(uintptr_t word) {
    uintptr_t page = word & -(uintptr_t)getpagesize();
    unsigned char resident;
    CUmemorytype type;
    return mincore((void *)page, 1, &resident) == 0 &&
           driver.cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, word) !=
               CUDA_SUCCESS;
}

static bool holds_host_pointer(const char *bytes, size_t size) {
    for (uintptr_t word; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        if (word && is_host_pointer(word))
            return true;
    }
    return false;
}

/* The driver's other way to pass arguments: one buffer, named in a list of keys and values. */
static bool buffer_points_to_host(void **extra) {
    const char *buffer = NULL;
    const size_t *size = NULL;
    for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer = extra[1];
        else if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE)
            size = extra[1];
    }
    return buffer && size && holds_host_pointer(buffer, *size);
}

bool launch_points_to_host(const struct launch *launch) {
    if (!launch->arguments)
        return launch->extra && buffer_points_to_host(launch->extra);
    if (!driver.cuFuncGetParamInfo || !driver.cuKernelGetParamInfo)
        return true;
    size_t offset, size;
    for (size_t i = 0;
         driver.cuKernelGetParamInfo((CUkernel)launch->function, i, &offset, &size) ==
             CUDA_SUCCESS ||
         driver.cuFuncGetParamInfo(launch->function, i, &offset, &size) == CUDA_SUCCESS;
         i++)
        if (launch->arguments[i] && holds_host_pointer(launch->arguments[i], size))
            return true;
    return false;
}

static uint32_t describe_shape(const struct launch *launch) {
    struct record_shape record = {
        .key = {
            .name = functions_find(launch->name).name,
            .device = (uint32_t)contexts_device(launch->context),
            .static_shared_bytes = functions_attribute(
                launch->function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, launch->context),
            .dynamic_shared_bytes = launch->size.dynamic_shared_bytes,
            .registers =
                functions_attribute(launch->function, CU_FUNC_ATTRIBUTE_NUM_REGS, launch->context),
            .local_bytes = functions_attribute(launch->function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
                                               launch->context),
            .carveout_pct = (int32_t)functions_attribute(
                launch->function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                launch->context),
            .cooperative = launch->cooperative,
        }};
    memcpy(record.key.grid, launch->size.grid, sizeof record.key.grid);
    memcpy(record.key.block, launch->size.block, sizeof record.key.block);
    const struct shape *shape = shapes_find(&record, launch->name);
    return shape ? shape->id : 0;
}

void launch_write_untraced(const struct launch *launch, uint32_t shape, int64_t start_ns,
                           int64_t end_ns, uint32_t flags) {
    uint32_t stream = 0;
    bool per_thread = launch->stream == CU_STREAM_PER_THREAD;
    bool is_default = per_thread || launch->stream == CU_STREAM_LEGACY;
    if (cupti.GetStreamIdEx)
        cupti.GetStreamIdEx(launch->context, is_default ? NULL : launch->stream, per_thread,
                            &stream);
    if (!shape && !(shape = describe_shape(launch)))
        spool_loss(LOSS_DROPPED, 1);
    else
        SPOOL_PUT(RECORD_KERNEL, record_kernel, .correlation = launch->correlation, .shape = shape,
                  .stream = stream, .start_ns = start_ns, .end_ns = end_ns, .flags = flags);
}
