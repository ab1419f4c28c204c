/* What reading counts by line could break or lose: a graph as the very first launch, a stream
 * capture that stays open for over a second, and a reset of the device. */
#include "support.h"

enum { LAUNCHES = 3, STRIDE = 8, CAPTURE_US = 1300000 };

static const long long SPIN_CYCLES = 2000000;

/* A warp stores 32 sectors, and lasts long enough to be sampled. */
#define SPINNING_KERNEL(name)                                               \
    __global__ void name(unsigned *values) {                                \
        for (long long start = clock64(); clock64() - start < SPIN_CYCLES;) \
            ;                                                               \
        values[threadIdx.x * STRIDE] = 1;                                   \
    }

SPINNING_KERNEL(in_graph)
SPINNING_KERNEL(before_reset)
SPINNING_KERNEL(after_reset)

static cudaGraphExec_t capture(unsigned *values, cudaStream_t stream, int pause_us) {
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    in_graph<<<1, 32, 0, stream>>>(values);
    usleep(pause_us);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&replay, graph));
    return replay;
}

int main(void) {
    unsigned *values = new_counters(32 * STRIDE);
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    cudaGraphExec_t replay = capture(values, stream, 0);
    for (int i = 0; i < LAUNCHES; i++)
        CHECK(cudaGraphLaunch(replay, stream));
    capture(values, stream, CAPTURE_US);
    for (int i = 0; i < LAUNCHES; i++)
        before_reset<<<1, 32>>>(values);
    finished_ms();
    CHECK(cudaDeviceReset());

    values = new_counters(32 * STRIDE);
    for (int i = 0; i < LAUNCHES; i++)
        after_reset<<<1, 32>>>(values);
    return verdict(read_counter(values) == 1);
}
