/* The CUDA driver, loaded at run time. Call it through the table: `driver.cuDeviceGetCount(&n)`. */
#pragma once

#include <cuda.h>

#include "common/error.h"

/* Never NULL once the driver is loaded. cuda.h maps some names to versioned symbols. */
// clang-format off
#define DRIVER_FUNCTIONS(X) \
    X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName) X(cuDeviceGetCount) X(cuDeviceGetName) \
    X(cuDeviceGetUuid) X(cuDeviceTotalMem) X(cuDeviceGetAttribute) X(cuDeviceGetMemPool) \
    X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) X(cuCtxPushCurrent) \
    X(cuCtxPopCurrent) X(cuEventCreate) X(cuEventQuery) X(cuStreamIsCapturing) \
    X(cuMemPoolGetAttribute) X(cuPointerGetAttribute) X(cuDeviceGetGraphMemAttribute) \
    X(cuGraphGetNodes) X(cuGraphNodeGetType) X(cuGraphChildGraphNodeGetGraph) \
    X(cuGraphMemAllocNodeGetParams) X(cuGraphMemFreeNodeGetParams) X(cuCtxGetCacheConfig) \
    X(cuOccupancyMaxActiveClusters)
// clang-format on

/* NULL where the driver lacks them. */
// clang-format off
#define DRIVER_RECENT_FUNCTIONS(X) \
    X(cuCtxRecordEvent) X(cuFuncGetParamInfo) X(cuKernelGetParamInfo) X(cuFuncGetAttribute) \
    X(cuKernelGetAttribute) X(cuKernelGetFunction) X(cuFuncGetName) X(cuKernelGetName)
// clang-format on

enum { DRIVER_MAX_DEVICES = 64 };

struct driver_table {
#define X(name) __typeof__(name) *name;
    DRIVER_FUNCTIONS(X)
    DRIVER_RECENT_FUNCTIONS(X)
#undef X
};

extern struct driver_table driver;

/* Fills the table. It does not initialise the driver. Not thread-safe. */
struct error *driver_load(void);

/* NULL for success. */
struct error *driver_error(const char *function, CUresult result);

#define DRIVER_CALL(name, ...) driver_error(#name, driver.name(__VA_ARGS__))
