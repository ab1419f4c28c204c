/* Well-tuned library kernels: a large cuBLAS product, or cuFFT transforms. Each call is one kernel.
 */
#include "support.h"
#include <cublas_v2.h>
#include <cufft.h>

enum { SIDE = 4096, CALLS = 20, POINTS = 256, TRANSFORMS = 1 << 14 };

static bool multiply(void) {
    half *matrix, *product, one = 1.0f, zero = 0.0f;
    CHECK(cudaMalloc(&matrix, SIDE * SIDE * sizeof(half)));
    CHECK(cudaMalloc(&product, SIDE * SIDE * sizeof(half)));
    fill_modulo<<<SIDE * SIDE / BLOCK, BLOCK>>>(matrix, 2);
    cublasHandle_t blas;
    REQUIRE(cublasCreate(&blas));
    for (int i = 0; i < CALLS; i++)
        REQUIRE(cublasHgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, matrix, SIDE,
                            matrix, SIDE, &zero, product, SIDE));
    REQUIRE(cublasDestroy(blas));
    return ends_with(product, SIDE * SIDE, [](size_t i) { return (float)(i % 2 * SIDE / 2); });
}

static bool transform(void) {
    float *in, *out;
    size_t count = 2 * POINTS * TRANSFORMS;
    CHECK(cudaMalloc(&in, count * sizeof(float)));
    CHECK(cudaMalloc(&out, count * sizeof(float)));
    fill_modulo<<<count / BLOCK, BLOCK>>>(in, 2);
    cufftHandle plan;
    REQUIRE(cufftPlan1d(&plan, POINTS, CUFFT_C2C, TRANSFORMS));
    for (int i = 0; i < CALLS; i++)
        REQUIRE(cufftExecC2C(plan, (float2 *)in, (float2 *)out, CUFFT_FORWARD));
    REQUIRE(cufftDestroy(plan));
    return ends_with(out, count, [](size_t i) { return i % (2 * POINTS) == 1 ? POINTS : 0; });
}

int main(int argc, char **argv) {
    return verdict(choose_variant(argc, argv, {"cublas", "cufft"}) ? transform() : multiply());
}
