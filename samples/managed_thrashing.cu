/* Flaw: the host updates a few values between launches, so every page of a managed array crosses
 * the bus twice a round. Fix: prefetch once each way, and make the update on the GPU. */
#include "managed.h"

enum { COUNT = 1 << 21, SPACING = 1024, ROUNDS = 20 };

__global__ void update_markers(float *values) {
    values[thread_index() * SPACING] += 1;
}

int main(int argc, char **argv) {
    bool fixed = is_fixed(argc, argv);
    float *values;
    CHECK(cudaMallocManaged(&values, COUNT * sizeof(float)));
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)(i % 1000); // site: host_touch

    double start = finished_ms();
    if (fixed)
        CHECK(cudaMemPrefetchAsync(values, COUNT * sizeof(float), DESTINATION(TO_GPU)));
    for (int round = 0; round < ROUNDS; round++) {
        count_up<float><<<COUNT / BLOCK, BLOCK>>>(values, 1, 1); // site: thrashing
        if (fixed) {
            update_markers<<<COUNT / SPACING / BLOCK, BLOCK>>>(values);
        } else {
            CHECK(cudaDeviceSynchronize());
            for (int i = 0; i < COUNT; i += SPACING)
                values[i] += 1; // site: host_touch
        }
    }
    if (fixed)
        CHECK(cudaMemPrefetchAsync(values, COUNT * sizeof(float), DESTINATION(TO_HOST)));
    double elapsed = finished_ms() - start;

    bool correct = true;
    for (int i = 0; i < COUNT; i++)
        correct &= values[i] == i % 1000 + (i % SPACING ? 1 : 2) * ROUNDS; // site: host_touch
    CHECK(cudaFree(values));
    return conclude(correct, elapsed);
}
