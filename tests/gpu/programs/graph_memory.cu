/* A graph that allocates, writes and frees a block. Each variant adds the allocation another way.
 */
#include "support.h"

static const size_t BYTES = 8 << 20;

COUNTING_KERNEL(bump)

static void *add_allocation(int variant, cudaStream_t stream) {
    void *block;
    if (variant == 0) {
        CHECK(cudaMallocAsync(&block, BYTES, stream));
        return block;
    }
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaStreamCaptureStatus status;
    CHECK(cudaStreamGetCaptureInfo(stream, &status, NULL, &graph));
    cudaMemPoolProps pool = {cudaMemAllocationTypePinned};
    pool.location.type = cudaMemLocationTypeDevice;
    if (variant == 1) {
        cudaMemAllocNodeParams params = {pool, NULL, 0, BYTES};
        CHECK(cudaGraphAddMemAllocNode(&node, graph, NULL, 0, &params));
        block = params.dptr;
    } else {
        cudaGraphNodeParams params = {cudaGraphNodeTypeMemAlloc};
        params.alloc = {pool, NULL, 0, BYTES};
#if CUDART_VERSION >= 13000
        CHECK(cudaGraphAddNode(&node, graph, NULL, NULL, 0, &params));
#else
        CHECK(cudaGraphAddNode(&node, graph, NULL, 0, &params));
#endif
        block = params.alloc.dptr;
    }
#if CUDART_VERSION >= 13000
    CHECK(cudaStreamUpdateCaptureDependencies(stream, &node, NULL, 1));
#else
    CHECK(cudaStreamUpdateCaptureDependencies(stream, &node, 1));
#endif
    return block;
}

int main(int argc, char **argv) {
    int variant = choose_variant(argc, argv, {"captured", "node", "generic"});
    unsigned *counter = new_counters(1);
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    void *block = add_allocation(variant, stream);
    bump<<<1, 1, 0, stream>>>((unsigned *)block);
    bump<<<1, 1, 0, stream>>>(counter);
    CHECK(cudaFreeAsync(block, stream));
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    for (int i = 0; i < 3; i++)
        CHECK(cudaGraphLaunch(executable, stream));
    bool correct = read_counter(counter) == 3;
    CHECK(cudaFree(counter));
    return verdict(correct);
}
