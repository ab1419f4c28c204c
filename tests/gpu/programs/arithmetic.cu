/* One launch each of kernels that do one kind of operation, STEPS times in each thread or warp. */
#include "support.h"
#include <mma.h>

using namespace nvcuda;

enum { COUNT = 1 << 16, STEPS = 1024 };

/* The operations are written in PTX so that the compiler can neither fuse nor drop them. */
#define OPERATION_KERNEL(name, type, constraint, instruction)                        \
    __global__ void name(type *values, type operand) {                               \
        type value = values[thread_index()];                                         \
        for (int step = 0; step < STEPS; step++)                                     \
            asm volatile(instruction : "+" constraint(value) : constraint(operand)); \
        values[thread_index()] = value;                                              \
    }
#define OPERATION_KERNELS(name, type, constraint, suffix)                           \
    OPERATION_KERNEL(add_##name, type, constraint, "add.rn." suffix " %0, %0, %1;") \
    OPERATION_KERNEL(mul_##name, type, constraint, "mul.rn." suffix " %0, %0, %1;") \
    OPERATION_KERNEL(fma_##name, type, constraint, "fma.rn." suffix " %0, %0, %1, %1;")

OPERATION_KERNELS(float, float, "f", "f32")
OPERATION_KERNELS(double, double, "d", "f64")
OPERATION_KERNELS(scalar_half, unsigned short, "h", "f16")
OPERATION_KERNELS(packed_half, unsigned, "r", "f16x2")

#define TENSOR_KERNEL(name, in, stored, out, m, n, k)                         \
    __global__ void name(void *values) {                                      \
        wmma::fragment<wmma::matrix_a, m, n, k, in, wmma::row_major> a;       \
        wmma::fragment<wmma::matrix_b, m, n, k, in, wmma::col_major> b;       \
        wmma::fragment<wmma::accumulator, m, n, k, out> sum;                  \
        wmma::load_matrix_sync(a, (stored *)values, 16);                      \
        wmma::load_matrix_sync(b, (stored *)values, 16);                      \
        wmma::fill_fragment(sum, 0);                                          \
        for (int step = 0; step < STEPS; step++)                              \
            wmma::mma_sync(sum, a, b, sum);                                   \
        wmma::store_matrix_sync((out *)values, sum, 16, wmma::mem_row_major); \
    }

TENSOR_KERNEL(tensor_fp16, half, half, float, 16, 16, 16)
TENSOR_KERNEL(tensor_bf16, nv_bfloat16, nv_bfloat16, float, 16, 16, 16)
TENSOR_KERNEL(tensor_tf32, wmma::precision::tf32, float, float, 16, 16, 8)
TENSOR_KERNEL(tensor_int8, signed char, signed char, int, 16, 16, 16)
TENSOR_KERNEL(tensor_fp64, double, double, double, 8, 8, 4)

template <typename T>
static void launch(void *values, std::initializer_list<void (*)(T *, T)> kernels) {
    for (auto kernel : kernels)
        kernel<<<COUNT / BLOCK, BLOCK>>>((T *)values, 0);
}

int main(void) {
    unsigned *values = new_counters(2 * COUNT);
    launch<float>(values, {add_float, mul_float, fma_float});
    launch<double>(values, {add_double, mul_double, fma_double});
    launch<unsigned short>(values, {add_scalar_half, mul_scalar_half, fma_scalar_half});
    launch<unsigned>(values, {add_packed_half, mul_packed_half, fma_packed_half});
    for (auto kernel : {tensor_fp16, tensor_bf16, tensor_tf32, tensor_int8, tensor_fp64})
        kernel<<<COUNT / BLOCK, BLOCK>>>(values);
    return verdict(read_counter(values) == 0);
}
