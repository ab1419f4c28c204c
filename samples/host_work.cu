/* Flaw: the GPU idles while the host prepares the next round. Fix: prepare it while the kernel of
 * this round runs. */
#include "sample.h"

enum { COUNT = 1 << 20, STEPS = 1 << 16, ROUNDS = 20 };

/* Stands for reading and decoding input. */
static void prepare_round(void) {
    for (double end = now_ms() + 1.5; now_ms() < end;)
        continue;
}

int main(int argc, char **argv) {
    bool fixed = is_fixed(argc, argv);
    float *values;
    CHECK(cudaMalloc(&values, COUNT * sizeof(float)));
    CHECK(cudaMemset(values, 0, COUNT * sizeof(float)));

    double start = finished_ms();
    for (int round = 0; round < ROUNDS; round++) {
        count_up<float><<<COUNT / BLOCK, BLOCK>>>(values, STEPS, 1); // site: gpu_idle
        if (fixed)
            prepare_round();
        CHECK(cudaDeviceSynchronize());
        if (!fixed)
            prepare_round();
    }
    double elapsed = finished_ms() - start;

    bool correct = ends_with(values, COUNT, [](size_t) { return ROUNDS * STEPS; });
    CHECK(cudaFree(values));
    return conclude(correct, elapsed);
}
