/* Flaw: a table goes to the GPU one 64-byte row at a time. Fix: one copy. */
#include "sample.h"

enum { ROWS = 4096, COLUMNS = 16, COUNT = ROWS * COLUMNS };

int main(int argc, char **argv) {
    int step = is_fixed(argc, argv) ? COUNT : COLUMNS;
    static float host[COUNT];
    for (int i = 0; i < COUNT; i++)
        host[i] = (float)i;
    float *table;
    CHECK(cudaMalloc(&table, sizeof host));

    size_t bytes = step * sizeof(float);
    double start = finished_ms();
    for (int i = 0; i < COUNT; i += step)
        CHECK(cudaMemcpy(table + i, host + i, bytes, cudaMemcpyHostToDevice)); // site: small_copies
    double elapsed = finished_ms() - start;

    count_up<float><<<COUNT / BLOCK, BLOCK>>>(table, 1, 1);
    bool correct = ends_with(table, COUNT, [](size_t i) { return i + 1; });
    CHECK(cudaFree(table));
    return conclude(correct, elapsed);
}
