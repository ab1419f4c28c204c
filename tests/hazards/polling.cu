/* Kernels whose names say what their code can wait for: `system_`, `device_` or `none_`. They are
 * compiled for each architecture, and never run. */
#include <cooperative_groups.h>
#include <cuda/atomic>

#define KERNEL(name) extern "C" __global__ void name(unsigned *flag, float *data, int n)
#define EACH(i) for (int i = threadIdx.x; i < n; i += blockDim.x)

template <cuda::thread_scope scope> using atomic = cuda::atomic_ref<unsigned, scope>;

KERNEL(system_volatile) {
    while (!*(volatile unsigned *)flag)
        ;
}

KERNEL(system_with_a_deadline) {
    for (long long start = clock64(); !*(volatile unsigned *)flag;)
        if (clock64() - start > n)
            return;
    EACH(i) data[i] /= data[n];
}

KERNEL(system_acquire) {
    while (!atomic<cuda::thread_scope_system>(*flag).load(cuda::memory_order_acquire))
        __nanosleep(100);
}

KERNEL(system_uncached) {
    while (!__ldcv(flag))
        __syncthreads();
}

KERNEL(system_device_register) {
    for (unsigned value = 0; !value;)
        asm volatile("ld.mmio.relaxed.sys.global.u32 %0, [%1];" : "=r"(value) : "l"(flag));
}

KERNEL(system_atomic) {
    while (atomicExch_system(flag, 0) != 1)
        ;
}

KERNEL(system_fence) {
    while (!*flag)
        __threadfence_system();
}

KERNEL(system_through_a_loaded_pointer) {
    while (!**(volatile unsigned **)flag)
        ;
}

KERNEL(device_relaxed) {
    while (!atomic<cuda::thread_scope_device>(*flag).load(cuda::memory_order_relaxed))
        ;
}

KERNEL(device_past_l1) {
    while (!__ldcg(flag))
        __syncthreads();
}

KERNEL(device_lock) {
    while (atomicCAS(flag, 0, 1))
        ;
}

KERNEL(device_adding_zero) {
    while (!atomicAdd(flag, 0))
        ;
}

KERNEL(device_adding_a_float) {
    while (atomicAdd(data, 0) < 1)
        ;
}

KERNEL(device_fence) {
    while (!*flag)
        __threadfence();
}

KERNEL(device_grid_barrier) {
    for (int i = 0; i < n; i++) {
        data[threadIdx.x] += data[i];
        cooperative_groups::this_grid().sync();
    }
}

#define CASE(k)                      \
    case k:                          \
        data[k] = sinf(data[i + k]); \
        break

KERNEL(device_in_a_switch) {
    for (int i = 0;; i++) {
        switch (i % n) {
            CASE(0);
            CASE(1);
            CASE(2);
            CASE(3);
            CASE(4);
            CASE(5);
            CASE(6);
            CASE(7);
        case 8:
            if (atomicOr(flag, 2) & 1)
                return;
        }
    }
}

KERNEL(system_unrolled) {
#pragma unroll
    for (int i = 0; i < 20; i++) {
        if (*(volatile unsigned *)flag)
            return;
        __nanosleep(1000000);
    }
    *data = -1;
}

static __device__ __noinline__ unsigned peek_or_exit(unsigned *flag) {
    unsigned value = *(volatile unsigned *)flag;
    if (value > 1)
        asm volatile("exit;");
    return value;
}

KERNEL(system_calling_what_may_exit) {
    while (!peek_or_exit(flag))
        ;
}

static __device__ __noinline__ unsigned peek(unsigned *flag) {
    return *(volatile unsigned *)flag;
}

static __device__ __noinline__ void await(unsigned *flag) {
    while (!*(volatile unsigned *)flag)
        ;
}

KERNEL(system_calling_in_a_loop) {
    while (!peek(flag))
        ;
}

KERNEL(system_calling_a_loop) {
    await(flag);
}

KERNEL(none_streaming) {
    EACH(i) data[i] = data[i] / __ldg(&data[n + i]) + __ldcs(&data[2 * n + i]);
}

KERNEL(none_histogram) {
    EACH(i) atomicAdd(&flag[(int)data[i]], 1);
    EACH(i) atomicAdd(&data[flag[i]], 1);
}

KERNEL(none_volatile_shared) {
    __shared__ volatile float sums[256];
    EACH(i) sums[i % 256] += data[i];
    data[threadIdx.x] = sums[*flag];
}

/* The last block to finish sums the others' results. */
KERNEL(none_ticket_between_loops) {
    float sum = 0;
    EACH(i) sum += __shfl_xor_sync(~0U, data[i], 1) / data[n];
    data[blockIdx.x] = sum;
    __threadfence();
    if (atomicInc(flag, gridDim.x) == gridDim.x - 1)
        EACH(i) data[n] += __shfl_xor_sync(~0U, data[i], 2) / sum;
}

#if __CUDA_ARCH__ >= 900
KERNEL(none_cluster_barrier) {
    for (int i = 0; i < n; i++) {
        data[threadIdx.x] += data[i];
        cooperative_groups::this_cluster().sync();
    }
}
#endif
