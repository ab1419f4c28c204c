/* `dense` copies 1 GiB as float4. `uneven` runs one grid-stride shape on two amounts of work.
 * `polling` scales 256 MiB once a flag is set, which it always is. */
#include "support.h"

enum { COUNT = 1 << 28, MODULUS = 1021, SMALL = 1 << 23, LARGE = 1 << 26, ROUNDS = 1500 };
enum { DENSE, UNEVEN, POLLING };
static const long long PATIENCE = 1000; /* Cycles. */

__global__ void copy_float4(const float4 *in, float4 *out) {
    out[thread_index()] = in[thread_index()];
}

__global__ void grid_stride(const float *in, float *out, unsigned count) {
    for (unsigned i = thread_index(); i < count; i += gridDim.x * BLOCK)
        out[i] = in[i] * 3;
}

__global__ void scale_when_ready(const float *in, float *out, const volatile float *ready) {
    for (long long start = clock64(); *ready == 0 && clock64() - start < PATIENCE;)
        ;
    out[thread_index()] = in[thread_index()] * 3;
}

int main(int argc, char **argv) {
    int variant = choose_variant(argc, argv, {"dense", "uneven", "polling"});
    float *in, *out;
    CHECK(cudaMalloc(&in, COUNT * sizeof(float)));
    CHECK(cudaMalloc(&out, COUNT * sizeof(float)));
    fill_modulo<<<COUNT / BLOCK, BLOCK>>>(in, MODULUS);
    if (variant == DENSE) {
        for (int i = 0; i < 10; i++)
            copy_float4<<<COUNT / 4 / BLOCK, BLOCK>>>((float4 *)in, (float4 *)out);
        return verdict(ends_with(out, COUNT, [](size_t i) { return i % MODULUS; }));
    }
    for (int round = 0; round < ROUNDS; round++) {
        if (variant == POLLING)
            scale_when_ready<<<LARGE / BLOCK, BLOCK>>>(in, out, &in[1]);
        else
            for (unsigned count : {SMALL, LARGE})
                grid_stride<<<1024, BLOCK>>>(in, out, count);
        finished_ms();
    }
    return verdict(ends_with(out, LARGE, [](size_t i) { return i % MODULUS * 3; }));
}
