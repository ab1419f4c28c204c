/* The usual first CUDA program: two copies in, one launch, one copy out. */
#include "sample.h"

enum { COUNT = 1 << 24 };

__global__ void vector_add(const float *a, const float *b, float *sum) {
    unsigned i = thread_index();
    sum[i] = a[i] + b[i];
}

int main(void) {
    static float host[COUNT];
    for (int i = 0; i < COUNT; i++)
        host[i] = (float)(i % 1000);

    float *a, *b, *sum;
    CHECK(cudaMalloc(&a, sizeof host));
    CHECK(cudaMalloc(&b, sizeof host));
    CHECK(cudaMalloc(&sum, sizeof host));

    double start = now_ms();
    CHECK(cudaMemcpy(a, host, sizeof host, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(b, host, sizeof host, cudaMemcpyHostToDevice));
    vector_add<<<COUNT / BLOCK, BLOCK>>>(a, b, sum);
    CHECK(cudaMemcpy(host, sum, sizeof host, cudaMemcpyDeviceToHost));
    double elapsed = finished_ms() - start;

    bool correct = true;
    for (int i = 0; i < COUNT; i++)
        correct &= host[i] == (float)(2 * (i % 1000));
    CHECK(cudaFree(a));
    CHECK(cudaFree(b));
    CHECK(cudaFree(sum));
    return conclude(correct, elapsed);
}
