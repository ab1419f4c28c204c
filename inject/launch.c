#include "inject/launch.h"

#include <sys/mman.h>

#include "gpu/driver.h"
#include "inject/contexts.h"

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
        launch->config = params->config;
        launch->size = SIZE_OF(params->config);
        launch->stream = params->config->hStream;
        launch->arguments = params->kernelParams;
        launch->extra = params->extra;
    } else {
        /* A cooperative launch has the same parameters, but for the last. */
        const cuLaunchKernel_params *params = call->functionParams;
        launch->function = params->f;
        launch->config = NULL;
        launch->size = SIZE_OF(params);
        launch->stream = params->hStream;
        launch->arguments = params->kernelParams;
        launch->extra = form == LAUNCH_PLAIN ? params->extra : NULL;
    }
    launch->form = form;
    launch->context = call->context;
    launch->name = call->symbolName;
    launch->correlation = call->correlationId;
    launch->stream = explicit_stream(launch->stream, per_thread_default);
    launch->captured = contexts_stream_is_capturing(launch->stream);
    return launch->function && launch->name;
}

bool launch_is_cooperative(const struct launch *launch) {
    const CUlaunchAttributeValue *own =
        functions_launch_attribute(launch->config, CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
    return launch->form == LAUNCH_COOPERATIVE || (own && own->cooperative);
}

struct function_traits launch_learn(const struct launch *launch) {
    const uint32_t *block = launch->size.block;
    struct function_build build = {block[0] * block[1] * block[2],
                                   launch->size.dynamic_shared_bytes};
    return functions_learn(launch->function, launch->name, build, launch->config, launch->context);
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
