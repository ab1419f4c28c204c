/* Flaw: a kernel fetches managed memory from the host one page fault at a time. Fix: prefetch. */
#include "managed.h"

enum { COUNT = 1 << 25 };

int main(int argc, char **argv) {
    bool fixed = is_fixed(argc, argv);
    float *values;
    CHECK(cudaMallocManaged(&values, COUNT * sizeof(float)));
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)(i % 1000); // site: host_touch

    double start = finished_ms();
    if (fixed)
        CHECK(cudaMemPrefetchAsync(values, COUNT * sizeof(float), DESTINATION(TO_GPU)));
    count_up<float><<<COUNT / BLOCK, BLOCK>>>(values, 1, 1); // site: on_demand_faults
    double elapsed = finished_ms() - start;

    bool correct = ends_with(values, COUNT, [](size_t i) { return i % 1000 + 1; });
    CHECK(cudaFree(values));
    return conclude(correct, elapsed);
}
