/* A matrix transpose in three steps. `naive` stores down columns. `tiled` goes through shared
 * memory, but reads each column of the tile from one bank. `padded` adds a column to the tile. */
#include "sample.h"

enum { SIDE = 8192, TILE = 32, ROWS = 8, MODULUS = 1021, LAUNCHES = 100 };
enum { NAIVE, TILED, PADDED };

__global__ void transpose_naive(const float *in, float *out) {
    unsigned x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    for (int row = 0; row < TILE; row += ROWS)
        out[x * SIDE + y + row] = in[(y + row) * SIDE + x];
}

template <int PADDING> __global__ void transpose_tiled(const float *in, float *out) {
    __shared__ float tile[TILE][TILE + PADDING];
    unsigned x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    for (int row = 0; row < TILE; row += ROWS)
        tile[threadIdx.y + row][threadIdx.x] = in[(y + row) * SIDE + x];
    __syncthreads();

    x = blockIdx.y * TILE + threadIdx.x;
    y = blockIdx.x * TILE + threadIdx.y;
    for (int row = 0; row < TILE; row += ROWS) {
        float value = tile[threadIdx.x][threadIdx.y + row]; // site: conflicting_load
        out[(y + row) * SIDE + x] = value;
    }
}

int main(int argc, char **argv) {
    int variant = choose_variant(argc, argv, {"naive", "tiled", "padded"});
    size_t count = (size_t)SIDE * SIDE;
    float *in, *out;
    CHECK(cudaMalloc(&in, count * sizeof(float)));
    CHECK(cudaMalloc(&out, count * sizeof(float)));
    fill_modulo<<<count / BLOCK, BLOCK>>>(in, MODULUS);

    dim3 grid(SIDE / TILE, SIDE / TILE), block(TILE, ROWS);
    double start = finished_ms();
    for (int i = 0; i < LAUNCHES; i++) {
        if (variant == NAIVE)
            transpose_naive<<<grid, block>>>(in, out); // site: uncoalesced_access
        else if (variant == TILED)
            transpose_tiled<0><<<grid, block>>>(in, out); // site: bank_conflicts
        else
            transpose_tiled<1><<<grid, block>>>(in, out);
    }
    double elapsed = finished_ms() - start;

    bool correct =
        ends_with(out, count, [](size_t i) { return (i % SIDE * SIDE + i / SIDE) % MODULUS; });
    CHECK(cudaFree(in));
    CHECK(cudaFree(out));
    return conclude(correct, elapsed);
}
