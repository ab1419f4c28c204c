/* The sum of a series whose even and odd terms have different formulas. Flaw: neighbouring threads
 * take neighbouring terms, so every warp runs both formulas. Fix: give each warp one kind. */
#include "sample.h"

enum { TERMS = 1 << 20, PERIOD = 1024, ROUNDS = 1024, LAUNCHES = 40 };

static __host__ __device__ unsigned term(unsigned index) {
    unsigned value = index % PERIOD;
    if (index % 2) { // site: divergent_branch
        for (int round = 0; round < ROUNDS; round++)
            value = (value ^ value >> 7) + 12345;
    } else {
        for (int round = 0; round < ROUNDS; round++)
            value = (value ^ value >> 11) + round;
    }
    return value;
}

__global__ void sum_series(unsigned *total, bool one_kind_per_warp) {
    unsigned i = thread_index();
    unsigned sum = term(one_kind_per_warp ? i / 64 * 64 + i % 32 * 2 + i / 32 % 2 : i);
    for (int distance = 16; distance; distance /= 2)
        sum += __shfl_down_sync(~0u, sum, distance);
    if (i % 32 == 0)
        atomicAdd(total, sum);
}

int main(int argc, char **argv) {
    bool fixed = is_fixed(argc, argv);
    unsigned *total, got, expected = 0;
    CHECK(cudaMalloc(&total, sizeof *total));
    CHECK(cudaMemset(total, 0, sizeof *total));

    double start = finished_ms();
    for (int i = 0; i < LAUNCHES; i++)
        sum_series<<<TERMS / BLOCK, BLOCK>>>(total, fixed); // site: divergence
    double elapsed = finished_ms() - start;

    CHECK(cudaMemcpy(&got, total, sizeof got, cudaMemcpyDeviceToHost));
    CHECK(cudaFree(total));
    for (unsigned i = 0; i < PERIOD; i++)
        expected += term(i) * (TERMS / PERIOD) * LAUNCHES;
    return conclude(got == expected, elapsed);
}
