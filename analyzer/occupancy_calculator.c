#include "analyzer/occupancy_calculator.h"

static const struct fit unknown = {.pct = NAN};

#ifndef GPUPROF_HAVE_CUDA

struct fit resources_fit(const struct resources *resources) {
    (void)resources;
    return unknown;
}

#else

#include <cuda_occupancy.h>

/* The calculator works in ints, and trusts what it is given. */
static bool is_plausible(const struct resources *resources) {
    const struct device *device = resources->device;
    const int64_t threads = 1 << 13, bytes = 1 << 24;
    const int64_t ranges[][3] = {
        {32, device->warp_size, 32},
        {32, device->max_threads_per_block, threads},
        {32, device->max_threads_per_sm, threads},
        {1, device->sm_count, threads},
        {1, device->registers_per_block, bytes},
        {1, device->registers_per_sm, bytes},
        {1, device->shared_bytes_per_block, bytes},
        {1, device->shared_bytes_per_sm, bytes},
        {0, device->shared_bytes_per_block_optin, bytes},
        {0, device->reserved_shared_bytes_per_block, bytes},
        {1, resources->settings[KNOB_BLOCK_SIZE], threads},
        {0, resources->settings[KNOB_REGISTERS], threads},
        {0, resources->settings[KNOB_SHARED_BYTES], bytes},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (ranges[i][1] < ranges[i][0] || ranges[i][1] > ranges[i][2])
            return false;
    return true;
}

/* Where the block size binds too, a cut in the other resource would gain nothing. */
static enum limiter limiter_of(unsigned factors) {
    if (factors & (OCC_LIMIT_WARPS | OCC_LIMIT_BLOCKS))
        return LIMITER_BLOCK_SIZE;
    if (factors & OCC_LIMIT_REGISTERS)
        return LIMITER_REGISTERS;
    return factors & OCC_LIMIT_SHARED_MEMORY ? LIMITER_SHARED_MEMORY : LIMITER_BLOCK_SIZE;
}

struct fit resources_fit(const struct resources *resources) {
    if (!is_plausible(resources))
        return unknown;
    const struct device *device = resources->device;
    int threads = resources->settings[KNOB_BLOCK_SIZE];
    size_t shared_bytes = resources->settings[KNOB_SHARED_BYTES];
    cudaOccDeviceProp properties = {
        .computeMajor = device->compute_major,
        .computeMinor = device->compute_minor,
        .maxThreadsPerBlock = device->max_threads_per_block,
        .maxThreadsPerMultiprocessor = device->max_threads_per_sm,
        .regsPerBlock = device->registers_per_block,
        .regsPerMultiprocessor = device->registers_per_sm,
        .warpSize = device->warp_size,
        .sharedMemPerBlock = device->shared_bytes_per_block,
        .sharedMemPerMultiprocessor = device->shared_bytes_per_sm,
        .numSms = device->sm_count,
        .sharedMemPerBlockOptin = device->shared_bytes_per_block_optin,
        .reservedSharedMemPerBlock = device->reserved_shared_bytes_per_block,
    };
    /* The kernel ran, so it had opted in to all the shared memory that it used. */
    cudaOccFuncAttributes attributes = {
        .maxThreadsPerBlock = device->max_threads_per_block,
        .numRegs = resources->settings[KNOB_REGISTERS],
        .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
        .maxDynamicSharedSizeBytes = shared_bytes,
        .numBlockBarriers = 1,
    };
    cudaOccDeviceState state = {resources->cache_config, resources->carveout_pct};
    cudaOccResult result;
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &attributes, &state, threads,
                                                shared_bytes) != CUDA_OCC_SUCCESS)
        return unknown;

    int blocks = result.activeBlocksPerMultiprocessor;
    int warps = (threads + properties.warpSize - 1) / properties.warpSize;
    double pct = percent(blocks * warps * properties.warpSize, device->max_threads_per_sm);
    return (struct fit){blocks, pct,
                        pct >= 100 ? LIMITER_NONE : limiter_of(result.limitingFactors)};
}

#endif
