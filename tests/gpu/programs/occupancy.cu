/* Launches many shapes, each with a grid size of its own, and prints `shape: GRID PERCENT` with the
 * occupancy API's answer for each. */
#include "support.h"

enum { SUMS = 200 };

/* Uses all the registers that it is allowed. */
template <int REGISTERS, int SHARED>
__global__ void __maxnreg__(REGISTERS) hungry(float *values, int rounds) {
    __shared__ volatile float shared[SHARED];
    float sums[SUMS];
    if (!rounds)
        return;
    for (int k = 0; k < SUMS; k++)
        sums[k] = shared[k % SHARED];
    for (int round = 0; round < rounds; round++)
        for (int k = 0; k < SUMS; k++)
            sums[k] *= sums[(k + 1) % SUMS];
    shared[threadIdx.x % SHARED] = *values = sums[0];
}

static void launch(void (*kernel)(float *, int), unsigned threads, size_t shared, unsigned size) {
    static unsigned grid;
    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {size, 1, 1};
    cudaLaunchConfig_t config = {grid += 8, threads, shared, NULL, &cluster, size > 1};
    int fit;
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&fit, kernel, threads, shared));
    if (!fit)
        return;
    double blocks = fit;
    if (size > 1) {
        CHECK(cudaOccupancyMaxActiveClusters(&fit, kernel, &config));
        blocks =
            fmin(blocks, (double)fit * size / device_attribute(cudaDevAttrMultiProcessorCount));
    }
    CHECK(cudaLaunchKernelEx(&config, kernel, (float *)NULL, 0));
    int most_threads = device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
    printf("shape: %u %f\n", grid, 100 * blocks * ((threads + 31) / 32 * 32) / most_threads);
}

int main(void) {
    int most_shared = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - 12000;
    for (auto kernel : {hungry<24, 1>, hungry<40, 3000>, hungry<72, 1>, hungry<168, 500>}) {
        CHECK(
            cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared));
        for (int carveout : {-1, 0, 25, 100}) {
            CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout,
                                       carveout));
            for (unsigned threads : {32, 50, 96, 256, 384, 1024})
                for (int shared : {0, 5000, 33000, most_shared})
                    launch(kernel, threads, shared, 1);
            for (unsigned size : {2, 4, 8})
                launch(kernel, 256, 33000, size);
        }
    }
    finished_ms();
    return verdict(true);
}
