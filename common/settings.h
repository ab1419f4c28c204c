/* The environment variables through which `gpuprof run`, or a user who sets LD_PRELOAD by hand,
 * configures the injected library. All are optional. */
#pragma once

/* The directory for spools. Default: `gpuprof-spool` in the working directory, made with 0700. */
#define SETTING_SPOOL "GPUPROF_SPOOL"
/* auto, all, sampled or off. */
#define SETTING_COUNTERS "GPUPROF_COUNTERS"
/* A POSIX extended expression, searched for in the demangled and in the mangled kernel name. */
#define SETTING_KERNEL "GPUPROF_KERNEL"
#define SETTING_RANGE "GPUPROF_RANGE"
/* How many launches of each kernel shape to leave uncounted. */
#define SETTING_LAUNCH_SKIP "GPUPROF_LAUNCH_SKIP"
/* Seconds. Replaces the default of 5 s plus 5% of the run's time. */
#define SETTING_COUNTER_BUDGET "GPUPROF_COUNTER_BUDGET"
/* The path of a plan that says which launches to count. One measurement a line:
 *   MANGLED_NAME GRID_X GRID_Y GRID_Z BLOCK_X BLOCK_Y BLOCK_Z DYNAMIC_SHARED_BYTES ORDINALS
 * where ORDINALS is `measurements.ordinals`, such as 3,4,5. A line with only a name says that the
 * baseline has that kernel, so that it is not taken for one whose name has changed. */
#define SETTING_LIKE "GPUPROF_LIKE"
/* stalls or memory. */
#define SETTING_SOURCE "GPUPROF_SOURCE"
/* A directory that holds libcupti. */
#define SETTING_CUPTI "GPUPROF_CUPTI"
/* When the run began, as `clock_now_ns`. Default: when the process started. */
#define SETTING_START_NS "GPUPROF_START_NS"
/* Seconds, counted from the start of the run and from the opening of the window. */
#define SETTING_DELAY "GPUPROF_DELAY"
#define SETTING_DURATION "GPUPROF_DURATION"
/* If 1, record only between cudaProfilerStart and cudaProfilerStop. */
#define SETTING_PROFILER_API "GPUPROF_PROFILER_API"

/* CUDA and NVTX load the library that these name. Where they are unset, a preloaded library
 * points them at itself. */
#define CUDA_INJECTION_VARIABLE "CUDA_INJECTION64_PATH"
#define NVTX_INJECTION_VARIABLE "NVTX_INJECTION64_PATH"
