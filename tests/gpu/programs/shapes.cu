/* Launches each kernel twice, with something of its own in its shape. A graph runs after them, and
 * with `graph_first` before them too, which changes what CUPTI's records hold. */
#include "support.h"

COUNTING_KERNEL(in_graph)
COUNTING_KERNEL(plain)
COUNTING_KERNEL(cooperative)
COUNTING_KERNEL(cluster_of_one)
COUNTING_KERNEL(cluster_of_four)
COUNTING_KERNEL(function_carve_out)
COUNTING_KERNEL(launch_carve_out)
COUNTING_KERNEL(function_cache)
COUNTING_KERNEL(device_cache)
COUNTING_KERNEL(both_caches)

__global__ void __cluster_dims__(2, 1, 1) fixed_cluster(unsigned *counter) {
    atomicAdd(counter, 0);
}

__global__ void with_frame(unsigned *counter) {
    __shared__ volatile unsigned shared[100];
    volatile unsigned frame[64];
    frame[*counter % 64] = shared[threadIdx.x];
    atomicAdd(counter + 1, frame[threadIdx.x]);
}

static unsigned *counter;

static void launch(void (*kernel)(unsigned *), cudaLaunchAttribute attribute = {}) {
    cudaLaunchConfig_t config = {8, 64, 2048, NULL, &attribute, attribute.id != 0};
    for (int i = 0; i < 2; i++)
        CHECK(cudaLaunchKernelEx(&config, kernel, counter));
}

static cudaLaunchAttribute cluster_of(unsigned blocks) {
    cudaLaunchAttribute attribute = {cudaLaunchAttributeClusterDimension};
    attribute.val.clusterDim = {blocks, 1, 1};
    return attribute;
}

static cudaGraphExec_t make_graph(void) {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    in_graph<<<8, 64, 0, stream>>>(counter);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    return executable;
}

int main(int argc, char **argv) {
    bool graph_first = choose_variant(argc, argv, {"graph_last", "graph_first"});
    counter = new_counters(2);
    cudaGraphExec_t graph = graph_first ? make_graph() : NULL;
    if (graph_first)
        CHECK(cudaGraphLaunch(graph, NULL));
    cudaLaunchAttribute carve_out = {cudaLaunchAttributePreferredSharedMemoryCarveout};
    carve_out.val.sharedMemCarveout = 50;
    void *arguments[] = {&counter};
    for (int i = 0; i < 2; i++) {
        plain<<<8, 64>>>(counter);
        fixed_cluster<<<8, 64>>>(counter);
        CHECK(cudaLaunchCooperativeKernel(cooperative, 8, 64, arguments));
    }
    launch(with_frame);
    launch(cluster_of_one, cluster_of(1));
    launch(cluster_of_four, cluster_of(4));
    launch(launch_carve_out, carve_out);
    CHECK(cudaFuncSetAttribute(function_carve_out, cudaFuncAttributePreferredSharedMemoryCarveout,
                               25));
    launch(function_carve_out);
    CHECK(cudaFuncSetCacheConfig(function_cache, cudaFuncCachePreferL1));
    launch(function_cache);
    CHECK(cudaDeviceSetCacheConfig(cudaFuncCachePreferShared));
    launch(device_cache);
    CHECK(cudaFuncSetCacheConfig(both_caches, cudaFuncCachePreferEqual));
    launch(both_caches);
    CHECK(cudaDeviceSetCacheConfig(cudaFuncCachePreferNone));
    CHECK(cudaGraphLaunch(graph ?: make_graph(), NULL));
    return verdict(read_counter(counter) == 19U + graph_first);
}
