/* What the driver tells of kernels. Handles here are functions, never a library's CUkernel. */
#include "tests/double/driver/driver.h"

static CUresult describe_argument(size_t index, size_t *offset, size_t *size) {
    *offset = index * sizeof(uint64_t);
    *size = sizeof(uint64_t);
    return index < 2 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static int attribute_value(CUfunction_attribute attribute) {
    if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
        return -1;
    return attribute == CU_FUNC_ATTRIBUTE_NUM_REGS ? DOUBLE_REGISTERS : 0;
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size) {
    API(cuFuncGetParamInfo, describe_argument(index, offset, size), function, index, offset, size);
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
    cubin_announce(kernel_of(function));
    API(cuFuncGetAttribute, ANSWER(value, attribute_value(attribute)), value, attribute, function);
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t *offset, size_t *size) {
    API(cuKernelGetParamInfo, CUDA_ERROR_INVALID_HANDLE, kernel, index, offset, size);
}

CUresult cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel kernel,
                              CUdevice device) {
    API(cuKernelGetAttribute, CUDA_ERROR_INVALID_HANDLE, value, attribute, kernel, device);
}

CUresult cuFuncGetName(const char **name, CUfunction function) {
    API(cuFuncGetName, ANSWER(name, kernel_of(function)->name), name, function);
}

CUresult cuKernelGetName(const char **name, CUkernel kernel) {
    API(cuKernelGetName, CUDA_ERROR_INVALID_HANDLE, name, kernel);
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache config) {
    API(cuFuncSetCacheConfig, ANSWER(&kernel_of(function)->cache_config, config), function, config);
}

CUresult cuCtxGetCacheConfig(CUfunc_cache *config) {
    API(cuCtxGetCacheConfig, ANSWER(config, CU_FUNC_CACHE_PREFER_NONE), config);
}

CUresult cuOccupancyMaxActiveClusters(int *count, CUfunction function,
                                      const CUlaunchConfig *config) {
    API(cuOccupancyMaxActiveClusters, ANSWER(count, DOUBLE_ACTIVE_CLUSTERS), count, function,
        config);
}
