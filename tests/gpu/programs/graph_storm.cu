/* Replays a graph of KERNELS kernels, a memset and a copy, as often as its argument says. The
 * kernels are on several branches so that they run sooner. One plain launch comes first, so that
 * the counters replay it. */
#include "support.h"
#include <sys/resource.h>

enum { KERNELS = 1000, BRANCHES = 4, REPLAYS_IN_FLIGHT = 16 };

COUNTING_KERNEL(node)

static cudaGraphExec_t build_graph(unsigned *words, cudaStream_t stream) {
    cudaEvent_t event;
    cudaStream_t branches[BRANCHES];
    CHECK(cudaEventCreate(&event));
    for (cudaStream_t &branch : branches)
        CHECK(cudaStreamCreate(&branch));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemsetAsync(&words[1], 0, sizeof *words, stream));
    CHECK(cudaEventRecord(event, stream));
    for (cudaStream_t branch : branches)
        CHECK(cudaStreamWaitEvent(branch, event));
    for (cudaStream_t branch : branches) {
        for (int i = 0; i < KERNELS / BRANCHES; i++)
            node<<<1, 1, 0, branch>>>(&words[0]);
        CHECK(cudaEventRecord(event, branch));
        CHECK(cudaStreamWaitEvent(stream, event));
    }
    CHECK(cudaMemcpyAsync(&words[2], &words[0], sizeof *words, cudaMemcpyDeviceToDevice, stream));

    cudaGraph_t graph;
    cudaGraphExec_t replay;
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&replay, graph));
    return replay;
}

static void print_peak_memory(const char *key) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%s: %ld MiB\n", key, usage.ru_maxrss / 1024);
}

int main(int argc, char **argv) {
    unsigned replays = argc > 1 ? atoi(argv[1]) : 1, *words = new_counters(3);
    node<<<1, 1>>>(&words[1]);
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    cudaGraphExec_t replay = build_graph(words, stream);
    print_peak_memory("memory at first");
    for (unsigned i = 0; i < replays; i++) {
        CHECK(cudaGraphLaunch(replay, stream));
        if (i % REPLAYS_IN_FLIGHT == 0)
            CHECK(cudaStreamSynchronize(stream));
        if (i == replays / 4)
            print_peak_memory("memory at a quarter");
    }
    print_peak_memory("memory at last");
    return verdict(read_counter(&words[2]) == replays * KERNELS);
}
