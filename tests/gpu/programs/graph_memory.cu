/* A graph that allocates, writes and frees 8 MiB and then 2 MiB, launched three times. The variants
 * add the first block in other ways, leave the second for the next launch to free, or make it too
 * large. */
#include "support.h"

static const size_t BYTES = 8 << 20;
enum { CAPTURED, NODE, GENERIC, KEPT, CHILD, UPDATED, EXHAUSTED };

COUNTING_KERNEL(bump)

static void *add_allocation(int variant, cudaStream_t stream) {
    void *block;
    if (variant != NODE && variant != GENERIC) {
        CHECK(cudaMallocAsync(&block, BYTES, stream));
        return block;
    }
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaStreamCaptureStatus status;
    CHECK(cudaStreamGetCaptureInfo(stream, &status, NULL, &graph));
    cudaMemPoolProps pool = {cudaMemAllocationTypePinned};
    pool.location.type = cudaMemLocationTypeDevice;
    if (variant == NODE) {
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

static cudaGraph_t capture(int variant, cudaStream_t stream, unsigned *counter,
                           size_t second_bytes) {
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    void *block = add_allocation(variant, stream);
    bump<<<1, 1, 0, stream>>>((unsigned *)block);
    CHECK(cudaFreeAsync(block, stream));
    CHECK(cudaMallocAsync(&block, second_bytes, stream));
    bump<<<1, 1, 0, stream>>>(counter);
    if (variant != KEPT)
        CHECK(cudaFreeAsync(block, stream));
    CHECK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

/* Before CUDA 13 the graph stands for its own parent. */
static cudaGraph_t parent_of(cudaGraph_t graph) {
#if CUDART_VERSION >= 13000
    cudaGraphNode_t node;
    cudaGraphNodeParams params = {cudaGraphNodeTypeGraph};
    params.graph = {graph, cudaGraphChildGraphOwnershipMove};
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddNode(&node, graph, NULL, NULL, 0, &params));
#endif
    return graph;
}

/* Each of two blocks takes two thirds of what is free, and the graph's comes second. */
static bool exhaust(cudaStream_t stream, unsigned *counter) {
    size_t available, total;
    void *holder;
    cudaGraphExec_t executable;
    CHECK(cudaMemGetInfo(&available, &total));
    size_t bytes = available / 3 * 2;
    printf("asked: %zu\n", bytes);
    CHECK(cudaGraphInstantiate(&executable, capture(CAPTURED, stream, counter, bytes)));
    CHECK(cudaMalloc(&holder, bytes));
    return cudaGraphLaunch(executable, stream) == cudaErrorMemoryAllocation;
}

int main(int argc, char **argv) {
    int variant = choose_variant(
        argc, argv, {"captured", "node", "generic", "kept", "child", "updated", "exhausted"});
    unsigned *counter = new_counters(1);
    cudaStream_t stream;
    cudaGraphExec_t executable;
    cudaGraphExecUpdateResultInfo update;
    CHECK(cudaStreamCreate(&stream));
    if (variant == EXHAUSTED)
        return verdict(exhaust(stream, counter));
    cudaGraph_t graph = capture(variant, stream, counter, variant == UPDATED ? BYTES : BYTES / 4);
    CHECK(cudaGraphInstantiate(&executable, variant == CHILD ? parent_of(graph) : graph,
                               variant == KEPT ? cudaGraphInstantiateFlagAutoFreeOnLaunch : 0));
    if (variant == UPDATED)
        CHECK(
            cudaGraphExecUpdate(executable, capture(variant, stream, counter, BYTES / 4), &update));
    for (int i = 0; i < 3; i++)
        CHECK(cudaGraphLaunch(executable, stream));
    bool correct = read_counter(counter) == 3;
    size_t reserved;
    CHECK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemHigh, &reserved));
    printf("reserved: %zu\n", reserved);
    CHECK(cudaFree(counter));
    return verdict(correct);
}
