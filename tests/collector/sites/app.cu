// Each launch passes its own line as grid.x, and each allocation passes it as its size.
#include <thrust/device_malloc.h>

__global__ void plain(float *data) {
    *data = 1;
}
static __global__ void local(float *data) {
    *data = 2;
}
extern "C" __global__ void unmangled(float *data) {
    *data = 3;
}
template <typename T, int N> __global__ void generic(T *data) {
    *data = N;
}
template <typename F> __global__ void apply(F function) {
    function();
}

namespace space {
__global__ void inner(float *data) {
    *data = 4;
}
template <typename T> __global__ void inner_generic(T *data) {
    *data = 5;
}
} // namespace space

namespace {
__global__ void hidden(float *data) {
    *data = 6;
}
} // namespace

static volatile int after_call; // Keeps a launch from being its function's tail call.

static inline __attribute__((always_inline)) void inlined(float *data) {
    plain<<<__LINE__, 1>>>(data);
}

// The user's own function, with the name of the kernel that it launches.
__attribute__((noinline)) void plain(float *data, int) {
    plain<<<__LINE__, 1>>>(data);
    after_call = 1;
}

// The user's own function, with a name like the runtime's.
__attribute__((noinline)) void cudaMallocChecked(float **data) {
    cudaMalloc(data, __LINE__);
    after_call = 2;
}

int main() {
    float *data;
    cudaMalloc(&data, __LINE__);
    cudaMallocChecked(&data);
    thrust::device_malloc<char>(__LINE__);
    plain<<<__LINE__, 1>>>(data);
    local<<<__LINE__, 1>>>(data);
    unmangled<<<__LINE__, 1>>>(data);
    generic<float, 3><<<__LINE__, 1>>>(data);
    space::inner<<<__LINE__, 1>>>(data);
    space::inner_generic<<<__LINE__, 1>>>(data);
    hidden<<<__LINE__, 1>>>(data);
    auto lambda = [=] __device__() { *data = 7; };
    apply<<<__LINE__, 1>>>(lambda);
    void *arguments[] = {&data};
    cudaLaunchKernel(local, __LINE__, 1, arguments);
    inlined(data);
    plain(data, 0);
    return 0;
}
