/* Every way to launch and to copy through the runtime, each with a kernel or a size of its own. */
#include "support.h"
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>

enum { REPEATS = 3, THREADS = 8, PER_THREAD = 200, REPLAYS = 5, BATCH = 4, BUFFER = 1 << 16 };

COUNTING_KERNEL(by_chevrons)
COUNTING_KERNEL(by_function)
COUNTING_KERNEL(by_config)
COUNTING_KERNEL(by_cooperation)
COUNTING_KERNEL(by_cluster)
COUNTING_KERNEL(by_graph)
COUNTING_KERNEL(by_thread)

static unsigned *counter;
static char *device, *pinned;

static void launch_each_way(void) {
    void *arguments[] = {&counter};
    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {2, 1, 1};
    cudaLaunchConfig_t plain = {4, 64}, clustered = {8, 128, 0, NULL, &cluster, 1};
    nvtxRangePushA("inner");
    by_chevrons<<<dim3(2, 3, 4), dim3(8, 4, 2), 1024>>>(counter);
    nvtxRangePop();
    CHECK(cudaLaunchKernel(by_function, 3, 32, arguments));
    CHECK(cudaLaunchKernelEx(&plain, by_config, counter));
    CHECK(cudaLaunchCooperativeKernel(by_cooperation, 5, 96, arguments));
    CHECK(cudaLaunchKernelEx(&clustered, by_cluster, counter));
}

static void replay_graph(cudaStream_t stream) {
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemsetAsync(device, 0, 4000, stream));
    for (int i = 0; i < REPEATS; i++)
        by_graph<<<1, 32, 0, stream>>>(counter);
    CHECK(cudaMemcpyAsync(pinned, device, 5000, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&replay, graph));
    for (int i = 0; i < REPLAYS; i++)
        CHECK(cudaGraphLaunch(replay, stream));
}

static void copy_each_way(cudaStream_t stream) {
    static char pageable[BUFFER];
    CHECK(cudaMemcpy(device, pageable, 1000, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpyAsync(device, pinned, 2000, cudaMemcpyHostToDevice, stream));
    CHECK(cudaMemcpy(device + BUFFER / 2, device, 3000, cudaMemcpyDeviceToDevice));
    CHECK(cudaMemcpy2D(pageable, 100, device, 512, 100, 60, cudaMemcpyDeviceToHost));
#if CUDART_VERSION >= 13000
    void *to[BATCH];
    const void *from[BATCH];
    size_t sizes[BATCH], first = 0;
    for (int i = 0; i < BATCH; i++) {
        to[i] = device + i * 8192;
        from[i] = pinned + i * 8192;
        sizes[i] = 7000;
    }
    cudaMemcpyAttributes order = {cudaMemcpySrcAccessOrderStream};
    CHECK(cudaMemcpyBatchAsync(to, from, sizes, BATCH, &order, &first, 1, stream)); // site: batch
    printf("batched: %d\n", BATCH);
#endif
}

static void *launch_from_thread(void *) {
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for (int i = 0; i < PER_THREAD; i++)
        by_thread<<<1, 32, 0, stream>>>(counter);
    CHECK(cudaStreamSynchronize(stream));
    return NULL;
}

int main(void) {
    nvtxRangeId_t whole = nvtxRangeStartA("before CUDA");
    counter = new_counters(1);
    CHECK(cudaMalloc(&device, BUFFER));
    CHECK(cudaMallocHost(&pinned, BUFFER));
    nvtxRangePushA("outer");
    for (int i = 0; i < REPEATS; i++)
        launch_each_way();
    nvtxRangePop();

    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    replay_graph(stream);
    copy_each_way(stream);
    pthread_t threads[THREADS];
    for (pthread_t &thread : threads)
        REQUIRE(pthread_create(&thread, NULL, launch_from_thread, NULL));
    for (pthread_t thread : threads)
        REQUIRE(pthread_join(thread, NULL));
    nvtxRangeEnd(whole);
    return verdict(read_counter(counter) == (5 + REPLAYS) * REPEATS + THREADS * PER_THREAD);
}
