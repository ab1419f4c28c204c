/* Flaw: the host waits after every launch, though it reads nothing until the end. Fix: let the
 * stream keep the launches in order. */
#include "sample.h"

enum { COUNT = 1 << 20, STEPS = 768, LAUNCHES = 2000 };

int main(int argc, char **argv) {
    bool fixed = is_fixed(argc, argv);
    float *values;
    CHECK(cudaMalloc(&values, COUNT * sizeof(float)));
    CHECK(cudaMemset(values, 0, COUNT * sizeof(float)));

    double start = finished_ms();
    for (int i = 0; i < LAUNCHES; i++) {
        count_up<float><<<COUNT / BLOCK, BLOCK>>>(values, STEPS, 1);
        if (!fixed)
            CHECK(cudaDeviceSynchronize()); // site: needless_sync
    }
    double elapsed = finished_ms() - start;

    bool correct = ends_with(values, COUNT, [](size_t) { return LAUNCHES * STEPS; });
    CHECK(cudaFree(values));
    return conclude(correct, elapsed);
}
