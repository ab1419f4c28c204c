/* Flaw: copying one field out of an array of 32-byte records, so each thread loads a sector of its
 * own and uses an eighth of it. Fix: give the field an array of its own. */
#include "sample.h"

enum { COUNT = 1 << 24, FIELDS = 8, MODULUS = 1021, LAUNCHES = 100 };

__global__ void copy_field(const float *in, float *out, unsigned stride) {
    unsigned i = thread_index();
    float value = in[i * stride]; // site: strided_load
    out[i] = value;
}

int main(int argc, char **argv) {
    size_t stride = is_fixed(argc, argv) ? 1 : FIELDS;
    float *in, *out;
    CHECK(cudaMalloc(&in, COUNT * stride * sizeof(float)));
    CHECK(cudaMalloc(&out, COUNT * sizeof(float)));
    fill_modulo<<<COUNT * stride / BLOCK, BLOCK>>>(in, MODULUS);

    double start = finished_ms();
    for (int i = 0; i < LAUNCHES; i++)
        copy_field<<<COUNT / BLOCK, BLOCK>>>(in, out, stride); // site: uncoalesced_access
    double elapsed = finished_ms() - start;

    bool correct = ends_with(out, COUNT, [=](size_t i) { return i * stride % MODULUS; });
    CHECK(cudaFree(in));
    CHECK(cudaFree(out));
    return conclude(correct, elapsed);
}
