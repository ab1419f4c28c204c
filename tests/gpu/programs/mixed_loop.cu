/* A loop of unlike kernels of 50 us and more, whose traffic is known by arithmetic.
 * Usage: mixed_loop eager|graph ROUNDS */
#include "support.h"

#include <mma.h>

/* Several times any L2 cache, so that reads come from DRAM. */
constexpr size_t BYTES = size_t{512} << 20;

extern "C" __global__ void copy_all(const float4 *in, float4 *out) {
    out[thread_index()] = in[thread_index()];
}

extern "C" __global__ void read_all(const float4 *in, float *sink) {
    float4 value = in[thread_index()];
    if (value.x + value.y + value.z + value.w < 0)
        *sink = 1;
}

extern "C" __global__ void fill_all(float4 *out) {
    out[thread_index()] = make_float4(1, 2, 3, 4);
}

extern "C" __global__ void read_strided(const float *in, float *sink) {
    if (in[thread_index() * 8] < 0)
        *sink = 1;
}

template <typename Real> __device__ void chain(float *sink, int steps) {
    Real a = threadIdx.x, b = 1, c = 2, d = 3;
    for (int i = 0; i < steps; i++) {
        a = a * Real{0.5} + b;
        b = b * Real{0.5} + c;
        c = c * Real{0.5} + d;
        d = d * Real{0.5} + 1;
    }
    if (a + b + c + d < 0)
        *sink = 1;
}

extern "C" __global__ void fp32_chain(float *sink, int steps) {
    chain<float>(sink, steps);
}

extern "C" __global__ void fp64_chain(float *sink, int steps) {
    chain<double>(sink, steps);
}

/* Its shared memory keeps occupancy low, and every read is a 32-way bank conflict. */
extern "C" __global__ void bank_conflicts(float *sink, int steps) {
    __shared__ volatile float tile[10240];
    tile[threadIdx.x * 32] = 1;
    float sum = 0;
    for (int i = 0; i < steps; i++)
        sum += tile[threadIdx.x * 32];
    if (sum < 0)
        *sink = 1;
}

extern "C" __global__ void tensor_chain(float *sink, int steps) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(a, __float2half(1));
    fill_fragment(b, __float2half(1));
    fill_fragment(sum, 0);
    for (int i = 0; i < steps; i++)
        mma_sync(sum, a, b, sum);
    if (sum.x[0] < 0)
        *sink = 1;
}

static void launch_round(float4 *a, float4 *b, float *sink, cudaStream_t stream) {
    constexpr int VECTOR_BLOCKS = BYTES / sizeof(float4) / BLOCK;
    copy_all<<<VECTOR_BLOCKS, BLOCK, 0, stream>>>(a, b);
    fp32_chain<<<4096, BLOCK, 0, stream>>>(sink, 500);
    read_all<<<VECTOR_BLOCKS / 2, BLOCK, 0, stream>>>(a, sink);
    bank_conflicts<<<2048, 128, 0, stream>>>(sink, 64);
    fill_all<<<VECTOR_BLOCKS, BLOCK, 0, stream>>>(b);
    fp64_chain<<<4096, BLOCK, 0, stream>>>(sink, 256);
    read_strided<<<VECTOR_BLOCKS / 4, BLOCK, 0, stream>>>(&a[BYTES / 32].x, sink);
    tensor_chain<<<2048, BLOCK, 0, stream>>>(sink, 640);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: mixed_loop eager|graph ROUNDS\n");
        return 2;
    }
    float4 *a, *b;
    float *sink;
    cudaStream_t stream;
    CHECK(cudaMalloc(&a, BYTES));
    CHECK(cudaMalloc(&b, BYTES));
    CHECK(cudaMalloc(&sink, sizeof *sink));
    CHECK(cudaMemset(a, 1, BYTES));
    CHECK(cudaStreamCreate(&stream));

    cudaGraphExec_t replay = nullptr;
    if (!strcmp(argv[1], "graph")) {
        cudaGraph_t graph;
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        launch_round(a, b, sink, stream);
        CHECK(cudaStreamEndCapture(stream, &graph));
        CHECK(cudaGraphInstantiate(&replay, graph));
    }
    long rounds = strtol(argv[2], nullptr, 10);
    double start = finished_ms();
    for (long round = 0; round < rounds; round++) {
        if (replay)
            CHECK(cudaGraphLaunch(replay, stream));
        else
            launch_round(a, b, sink, stream);
    }
    double round_ms = (finished_ms() - start) / rounds;
    printf("round: %.6f ms\n", round_ms);
    return verdict(ends_with(&b->x, BYTES / sizeof(float), [](size_t i) { return i % 4 + 1; }));
}
