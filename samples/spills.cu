/* Flaw: a cap of 32 registers on a kernel that keeps 48 sums, which spill to local memory. Fix:
 * raise the cap. */
#include "sample.h"

enum { COUNT = 1 << 20, SUMS = 48, ROUNDS = 64, LAUNCHES = 20 };

template <int REGISTERS> __global__ void __maxnreg__(REGISTERS) keep_sums(float *out, float one) {
    float sums[SUMS], total = 0;
    for (int k = 0; k < SUMS; k++)
        sums[k] = threadIdx.x + k;
#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++)
        for (int k = 0; k < SUMS; k++)
            sums[k] = sums[k] * one + one;
    for (int k = 0; k < SUMS; k++)
        total += sums[k];
    out[thread_index()] = total;
}

int main(int argc, char **argv) {
    bool fixed = is_fixed(argc, argv);
    float *out;
    CHECK(cudaMalloc(&out, COUNT * sizeof(float)));

    double start = finished_ms();
    for (int i = 0; i < LAUNCHES; i++) {
        if (fixed)
            keep_sums<64><<<COUNT / BLOCK, BLOCK>>>(out, 1);
        else
            keep_sums<32><<<COUNT / BLOCK, BLOCK>>>(out, 1); // site: register_spills
    }
    double elapsed = finished_ms() - start;

    bool correct = ends_with(
        out, COUNT, [](size_t i) { return SUMS * (i % BLOCK + ROUNDS) + SUMS * (SUMS - 1) / 2; });
    CHECK(cudaFree(out));
    return conclude(correct, elapsed);
}
