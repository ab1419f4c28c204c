/* A histogram with few bins. Flaw: every thread adds straight to the bins in global memory, where
 * atomics on one address take turns. Fix: each block counts in shared memory first. */
#include "sample.h"

enum { BINS = 32, THREADS = 1 << 20, VALUES_EACH = 8, LAUNCHES = 20 };

__global__ void count_globally(unsigned *bins) {
    for (unsigned i = 0; i < VALUES_EACH; i++)
        atomicAdd(&bins[(thread_index() * VALUES_EACH + i) % BINS], 1);
}

__global__ void count_by_block(unsigned *bins) {
    __shared__ unsigned own[BINS];
    if (threadIdx.x < BINS)
        own[threadIdx.x] = 0;
    __syncthreads();
    for (unsigned i = 0; i < VALUES_EACH; i++)
        atomicAdd(&own[(thread_index() * VALUES_EACH + i) % BINS], 1);
    __syncthreads();
    if (threadIdx.x < BINS)
        atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

int main(int argc, char **argv) {
    auto count = is_fixed(argc, argv) ? count_by_block : count_globally;
    unsigned *bins, got[BINS];
    CHECK(cudaMalloc(&bins, sizeof got));
    CHECK(cudaMemset(bins, 0, sizeof got));

    double start = finished_ms();
    for (int i = 0; i < LAUNCHES; i++)
        count<<<THREADS / BLOCK, BLOCK>>>(bins); // site: stalled_warps
    double elapsed = finished_ms() - start;

    CHECK(cudaMemcpy(got, bins, sizeof got, cudaMemcpyDeviceToHost));
    CHECK(cudaFree(bins));
    bool correct = true;
    for (unsigned total : got)
        correct &= total == THREADS / BINS * VALUES_EACH * LAUNCHES;
    return conclude(correct, elapsed);
}
