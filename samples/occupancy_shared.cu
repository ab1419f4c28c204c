/* Flaw: each block asks for 48 KiB of shared memory and uses 256 bytes, so too few warps fit on an
 * SM to hide the time that loads take. Fix: ask for what is used. */
#include "sample.h"

enum { COUNT = 1 << 25, THREADS = 64, ROUNDS = 32, MODULUS = 1021, LAUNCHES = 30 };

/* Reverses each run of THREADS values. */
__global__ void reverse_runs(const float *in, float *out) {
    extern __shared__ float run[];
#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++) {
        unsigned i = (blockIdx.x * ROUNDS + round) * THREADS + threadIdx.x;
        run[threadIdx.x] = in[i];
        __syncthreads();
        out[i] = run[THREADS - 1 - threadIdx.x];
        __syncthreads();
    }
}

int main(int argc, char **argv) {
    size_t shared_bytes = is_fixed(argc, argv) ? THREADS * sizeof(float) : 48 * 1024;
    float *in, *out;
    CHECK(cudaMalloc(&in, COUNT * sizeof(float)));
    CHECK(cudaMalloc(&out, COUNT * sizeof(float)));
    fill_modulo<<<COUNT / BLOCK, BLOCK>>>(in, MODULUS);

    int blocks = COUNT / THREADS / ROUNDS;
    double start = finished_ms();
    for (int i = 0; i < LAUNCHES; i++)
        reverse_runs<<<blocks, THREADS, shared_bytes>>>(in, out); // site: low_occupancy
    double elapsed = finished_ms() - start;

    bool correct = ends_with(out, COUNT, [](size_t i) { return (i ^ (THREADS - 1)) % MODULUS; });
    CHECK(cudaFree(in));
    CHECK(cudaFree(out));
    return conclude(correct, elapsed);
}
