/* Flaw: kernels so short that launching them takes longer than running them. Fix: capture one step
 * as a graph and replay it. */
#include "sample.h"

enum { KERNELS_PER_STEP = 100, STEPS = 200 };

__global__ void tick(unsigned *counter) {
    atomicAdd(counter, 1);
}

static void launch_step(unsigned *counter, cudaStream_t stream) {
    for (int i = 0; i < KERNELS_PER_STEP; i++)
        tick<<<1, 1, 0, stream>>>(counter); // site: tiny_kernels
}

static void replay_steps(unsigned *counter, cudaStream_t stream) {
    cudaGraph_t graph;
    cudaGraphExec_t step;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch_step(counter, stream);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&step, graph));
    for (int i = 0; i < STEPS; i++)
        CHECK(cudaGraphLaunch(step, stream));
    CHECK(cudaGraphExecDestroy(step));
    CHECK(cudaGraphDestroy(graph));
}

int main(int argc, char **argv) {
    bool fixed = is_fixed(argc, argv);
    unsigned *counter, got;
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaMalloc(&counter, sizeof *counter));
    CHECK(cudaMemset(counter, 0, sizeof *counter));

    double start = finished_ms();
    if (fixed)
        replay_steps(counter, stream);
    else
        for (int i = 0; i < STEPS; i++)
            launch_step(counter, stream);
    double elapsed = finished_ms() - start;

    CHECK(cudaMemcpy(&got, counter, sizeof got, cudaMemcpyDeviceToHost));
    CHECK(cudaFree(counter));
    CHECK(cudaStreamDestroy(stream));
    return conclude(got == STEPS * KERNELS_PER_STEP, elapsed);
}
