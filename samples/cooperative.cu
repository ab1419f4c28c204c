/* A cooperative launch: every block adds to a total, the grid waits, and every thread reads it. */
#include "sample.h"
#include <cooperative_groups.h>

__global__ void share_total(unsigned *total, unsigned *seen) {
    if (threadIdx.x == 0)
        atomicAdd(total, 1);
    cooperative_groups::this_grid().sync();
    for (unsigned i = thread_index(); i < CHECKED_VALUES; i += gridDim.x * BLOCK)
        seen[i] = *total;
}

int main(void) {
    int blocks = device_attribute(cudaDevAttrMultiProcessorCount);
    unsigned *total, *seen;
    CHECK(cudaMalloc(&total, sizeof *total));
    CHECK(cudaMalloc(&seen, CHECKED_VALUES * sizeof *seen));
    CHECK(cudaMemset(total, 0, sizeof *total));

    void *arguments[] = {&total, &seen};
    double start = finished_ms();
    CHECK(cudaLaunchCooperativeKernel(share_total, blocks, BLOCK, arguments));
    double elapsed = finished_ms() - start;

    bool correct = ends_with(seen, CHECKED_VALUES, [=](size_t) { return blocks; });
    CHECK(cudaFree(total));
    CHECK(cudaFree(seen));
    return conclude(correct, elapsed);
}
