/* What the samples share: error checks, choosing a variant, timing, and two plain kernels.
 *
 * A comment of the form `site: NAME` marks a line that the GPU tests expect gpuprof to name. */
#pragma once

#include <cuda_runtime.h>
#include <initializer_list>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BLOCK = 256, CHECKED_VALUES = 1 << 16 };

#define CHECK(call) check_cuda((call), __FILE__, __LINE__)

static inline void check_cuda(cudaError_t status, const char *file, int line) {
    if (status == cudaSuccess)
        return;
    fprintf(stderr, "%s:%d: %s\n", file, line, cudaGetErrorString(status));
    exit(EXIT_FAILURE);
}

/* The position in `names` of the program's argument. No argument is the first variant, and `fixed`
 * is the last. Anything else ends the program. */
static inline int choose_variant(int argc, char **argv, std::initializer_list<const char *> names) {
    if (argc == 1)
        return 0;
    int count = (int)names.size();
    for (int i = 0; argc == 2 && i < count; i++)
        if (!strcmp(argv[1], names.begin()[i]) || (i == count - 1 && !strcmp(argv[1], "fixed")))
            return i;
    fprintf(stderr, "usage: %s [VARIANT]\nvariants:", argv[0]);
    for (const char *name : names)
        fprintf(stderr, " %s", name);
    fputc('\n', stderr);
    exit(2);
}

static inline bool is_fixed(int argc, char **argv) {
    return choose_variant(argc, argv, {"flawed", "fixed"}) == 1;
}

static inline double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

/* The time once the GPU has finished all its work. */
static inline double finished_ms(void) {
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    return now_ms();
}

static inline int device_attribute(cudaDeviceAttr attribute) {
    int value;
    CHECK(cudaDeviceGetAttribute(&value, attribute, 0));
    return value;
}

/* Whether the last CHECKED_VALUES of a device array equal `expected(index)`. Copying all of it back
 * would take longer than the work that a sample is about. */
template <typename T, typename F> static bool ends_with(const T *values, size_t count, F expected) {
    static T tail[CHECKED_VALUES];
    size_t first = count - CHECKED_VALUES;
    CHECK(cudaMemcpy(tail, values + first, sizeof tail, cudaMemcpyDeviceToHost));
    for (size_t i = 0; i < CHECKED_VALUES; i++)
        if (tail[i] != (T)expected(first + i))
            return false;
    return true;
}

/* Prints the verdict and the time of the part that the fix changes. Returns the exit status. */
static inline int conclude(bool correct, double elapsed_ms) {
    printf("check: %s\ntime: %.3f ms\n", correct ? "ok" : "WRONG", elapsed_ms);
    return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}

static __device__ inline unsigned thread_index(void) {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

/* Small whole numbers keep floating-point results exact. */
template <typename T> __global__ void fill_modulo(T *values, unsigned modulus) {
    values[thread_index()] = (float)(thread_index() % modulus);
}

/* Adds `steps` to each value by that many multiply-adds. `one` is an argument so that the compiler
 * has to keep them. */
template <typename T> __global__ void count_up(T *values, int steps, T one) {
    T value = values[thread_index()];
#pragma unroll 64
    for (int step = 0; step < steps; step++)
        value = value * one + one;
    values[thread_index()] = value;
}
