/* A simulated GPU behind a fake libcuda and a fake libcupti: what test programs see of it.
 *
 * Programs call the driver API of cuda.h. Device memory is ordinary memory, and work takes real
 * time. The fakes abort on what crashes or hangs the real libraries. These variables set them up:
 *
 *   DOUBLE_DEVICES            how many devices (1)
 *   DOUBLE_CUPTI_VERSION      CUPTI's API version, which decides the sizes of records (130001)
 *   DOUBLE_UNKNOWN_CALL       a function that CUPTI knows and the driver does not
 *   DOUBLE_FIRST_CORRELATION  the first correlation id (1)
 *   DOUBLE_DROP_EVERY         drop every Nth record of GPU work
 *   DOUBLE_ZERO_TIME_EVERY    lose the times of every Nth record of GPU work
 *   DOUBLE_COUNTER_ERROR      the CUptiResult of enabling the range profiler
 *   DOUBLE_FAIL_STOP_EVERY    fail every Nth stop of the range profiler
 *   DOUBLE_NO_REPLAY          run a kernel once and count nothing, where replay was asked for
 *   DOUBLE_SHORT_REPLAY       run only one pass of a replay
 *   DOUBLE_PASS_US            the cost of one pass of counters (200)
 *   DOUBLE_THROTTLE_AFTER     kernels take a quarter longer after N launches with no counting
 *   DOUBLE_STATE              a folder shared by the processes that share the devices */
#pragma once

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <stdbool.h>
#include <stdint.h>

#define DOUBLE_EXPORT __attribute__((visibility("default")))

/* What a kernel does to the word that its first argument points at. */
enum double_action {
    DOUBLE_NOTHING,
    DOUBLE_ADD_ONE,
    DOUBLE_WAIT, /* Runs until the word is not 0, and takes 1 from it. Else sets the next word. */
    DOUBLE_FAULT,
};

/* A CUfunction is the address of one of these. Its arguments are a CUdeviceptr and, as an int64_t,
 * its duration in nanoseconds. For each nanosecond it does the work below. */
struct double_kernel {
    char name[128];
    enum double_action action;
    bool uses_tensor_cores;
    enum { DOUBLE_POLLS_SYSTEM = 1, DOUBLE_POLLS_DEVICE } polls; /* What its code shows, or 0. */
    bool loaded, announced;
    uint8_t cache_config;
};

enum {
    DOUBLE_REGISTERS = 32,
    DOUBLE_ACTIVE_CLUSTERS = 60,
    DOUBLE_DRAM_READ_BYTES_PER_NS = 1000,
    DOUBLE_FP32_FMAS_PER_NS = 500,
    DOUBLE_TENSOR_OPS_PER_NS = 9000,
    DOUBLE_SECTORS_PER_REQUEST = 8,
    DOUBLE_WAIT_LIMIT_MS = 2000,
};

/* Stands for the host's touching of managed memory. The fault is the caller's. */
DOUBLE_EXPORT void double_touch(CUdeviceptr address);

/* From cudaProfiler.h, which not every toolkit has. */
DOUBLE_EXPORT CUresult cuProfilerStart(void);
DOUBLE_EXPORT CUresult cuProfilerStop(void);

/* What cuda.h renames to when the default stream is per thread. */
DOUBLE_EXPORT __typeof__(cuLaunchKernel) cuLaunchKernel_ptsz;
