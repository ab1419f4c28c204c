/* The native workloads, as a worker: see workers.py for the protocol. */
#include "samples/sample.h"
#include <pthread.h>
#include <unistd.h>

enum { THREADS = 8, GRAPH_NODES = 1000, COPY_BYTES = 256, MANAGED_FLOATS = 1 << 21, PAGE = 4096 };

__global__ void empty(void) {}

static void launch(long count, cudaStream_t stream) {
    for (long i = 0; i < count; i++)
        empty<<<1, 1, 0, stream>>>();
}

static void storm(long launches) {
    launch(launches, NULL);
}

struct share {
    pthread_t thread;
    cudaStream_t stream;
    long launches;
};

static void *launch_share(void *argument) {
    struct share *share = (struct share *)argument;
    if (!share->stream)
        CHECK(cudaStreamCreateWithFlags(&share->stream, cudaStreamNonBlocking));
    launch(share->launches, share->stream);
    return NULL;
}

static void threaded_storm(long launches) {
    static struct share shares[THREADS];
    for (struct share &share : shares) {
        share.launches = launches / THREADS;
        if (pthread_create(&share.thread, NULL, launch_share, &share))
            abort();
    }
    for (struct share &share : shares)
        pthread_join(share.thread, NULL);
}

static void graph(long launches) {
    static cudaStream_t stream;
    static cudaGraphExec_t replay;
    if (!replay) {
        cudaGraph_t captured;
        CHECK(cudaStreamCreate(&stream));
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        launch(GRAPH_NODES, stream);
        CHECK(cudaStreamEndCapture(stream, &captured));
        CHECK(cudaGraphInstantiate(&replay, captured));
    }
    for (long i = 0; i < launches / GRAPH_NODES; i++)
        CHECK(cudaGraphLaunch(replay, stream));
}

static void copies(long count) {
    static char host[COPY_BYTES], *device;
    if (!device)
        CHECK(cudaMalloc(&device, COPY_BYTES));
    for (long i = 0; i < count; i++)
        CHECK(cudaMemcpy(device, host, COPY_BYTES, cudaMemcpyHostToDevice));
}

/* Each round faults every page to the GPU and back. */
static void faults(long rounds) {
    static float *values;
    if (!values)
        CHECK(cudaMallocManaged(&values, MANAGED_FLOATS * sizeof(float)));
    for (long round = 0; round < rounds; round++) {
        for (int i = 0; i < MANAGED_FLOATS; i += PAGE / sizeof(float))
            values[i] = 0;
        count_up<float><<<MANAGED_FLOATS / BLOCK, BLOCK>>>(values, 1, 1);
        finished_ms();
    }
}

static const struct {
    const char *name;
    void (*run)(long count);
} workloads[] = {
    {"storm", storm},   {"threaded_storm", threaded_storm}, {"graph", graph}, {"copies", copies},
    {"faults", faults},
};

int main(void) {
    setlinebuf(stdout);
    finished_ms();
    printf("%d\n", getpid());
    char name[32];
    for (long count; scanf("%31s %ld", name, &count) == 2;) {
        double start = now_ms();
        for (auto workload : workloads)
            if (!strcmp(workload.name, name))
                workload.run(count);
        printf("%.9f\n", (finished_ms() - start) / 1e3);
    }
}
