/* Flaw: an optional filter, which this run does not use, sets the whole kernel's register count, so
 * too few warps fit on an SM to hide the time that loads take. Fix: compile a kernel without it. */
#include "sample.h"

enum { COUNT = 1 << 25, ROUNDS = 16, WINDOW = 160, MODULUS = 1021, LAUNCHES = 30 };

static __device__ float smooth(const float *in, unsigned first, int passes) {
    float window[WINDOW];
#pragma unroll
    for (int k = 0; k < WINDOW; k++)
        window[k] = in[(first + k) % COUNT];
#pragma unroll 1
    for (int pass = 0; pass < passes; pass++)
#pragma unroll
        for (int k = 0; k < WINDOW; k++)
            window[k] = (window[k] + window[(k + 1) % WINDOW]) / 2;
    return window[0];
}

template <bool CAN_SMOOTH> __global__ void scale(const float *in, float *out, int passes) {
#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++) {
        unsigned i = (blockIdx.x * ROUNDS + round) * BLOCK + threadIdx.x;
        out[i] = 3 * (CAN_SMOOTH && passes ? smooth(in, i, passes) : in[i]);
    }
}

int main(int argc, char **argv) {
    bool fixed = is_fixed(argc, argv);
    float *in, *out;
    CHECK(cudaMalloc(&in, COUNT * sizeof(float)));
    CHECK(cudaMalloc(&out, COUNT * sizeof(float)));
    fill_modulo<<<COUNT / BLOCK, BLOCK>>>(in, MODULUS);

    int blocks = COUNT / BLOCK / ROUNDS;
    double start = finished_ms();
    for (int i = 0; i < LAUNCHES; i++) {
        if (fixed)
            scale<false><<<blocks, BLOCK>>>(in, out, 0);
        else
            scale<true><<<blocks, BLOCK>>>(in, out, 0); // site: low_occupancy
    }
    double elapsed = finished_ms() - start;

    bool correct = ends_with(out, COUNT, [](size_t i) { return 3 * (i % MODULUS); });
    CHECK(cudaFree(in));
    CHECK(cudaFree(out));
    return conclude(correct, elapsed);
}
