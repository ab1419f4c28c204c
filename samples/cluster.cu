/* A cluster launch: each block reads its partner's shared memory. Needs compute capability 9.0. */
#include "sample.h"
#include <cooperative_groups.h>

enum { COUNT = 1 << 22, CLUSTER = 2 };

__global__ void swap_with_partner(unsigned *out) {
#if __CUDA_ARCH__ >= 900
    __shared__ unsigned mine[BLOCK];
    cooperative_groups::cluster_group cluster = cooperative_groups::this_cluster();
    mine[threadIdx.x] = thread_index();
    cluster.sync();
    out[thread_index()] = cluster.map_shared_rank(mine, cluster.block_rank() ^ 1)[threadIdx.x];
    cluster.sync();
#endif
}

int main(void) {
    if (!device_attribute(cudaDevAttrClusterLaunch)) {
        puts("check: skipped, since this GPU has no clusters");
        return EXIT_SUCCESS;
    }
    unsigned *out;
    CHECK(cudaMalloc(&out, COUNT * sizeof *out));

    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {CLUSTER, 1, 1};
    cudaLaunchConfig_t config = {COUNT / BLOCK, BLOCK, 0, NULL, &cluster, 1};
    double start = finished_ms();
    CHECK(cudaLaunchKernelEx(&config, swap_with_partner, out));
    double elapsed = finished_ms() - start;

    bool correct = ends_with(out, COUNT, [](size_t i) { return i ^ BLOCK; });
    CHECK(cudaFree(out));
    return conclude(correct, elapsed);
}
