/* Flaw: a product of half-precision matrices on the ordinary cores. Fix: the tensor cores. */
#include "square.h"
#include <mma.h>

/* A block makes a TILE x TILE piece of the product, DEPTH terms at a time. */
enum { SIDE = 2048, TILE = 64, DEPTH = 16, LAUNCHES = 20 };
enum { LANES = 16, PER_THREAD = TILE / LANES, FRAGMENT = 16, FRAGMENTS = TILE / FRAGMENT };

__global__ void product_plain(const half *a, const half *b, float *product) {
    __shared__ float a_tile[TILE][DEPTH], b_tile[DEPTH][TILE];
    unsigned x = threadIdx.x % LANES, y = threadIdx.x / LANES;
    unsigned top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    float sums[PER_THREAD][PER_THREAD] = {};
    for (int first = 0; first < SIDE; first += DEPTH) {
        for (unsigned i = threadIdx.x; i < TILE * DEPTH; i += BLOCK) {
            a_tile[i / DEPTH][i % DEPTH] = a[(top + i / DEPTH) * SIDE + first + i % DEPTH];
            b_tile[i / TILE][i % TILE] = b[(first + i / TILE) * SIDE + left + i % TILE];
        }
        __syncthreads();
        for (int k = 0; k < DEPTH; k++)
            for (int i = 0; i < PER_THREAD; i++)
                for (int j = 0; j < PER_THREAD; j++)
                    sums[i][j] += a_tile[y + i * LANES][k] * b_tile[k][x + j * LANES];
        __syncthreads();
    }
    for (int i = 0; i < PER_THREAD; i++)
        for (int j = 0; j < PER_THREAD; j++)
            product[(top + y + i * LANES) * SIDE + left + x + j * LANES] = sums[i][j];
}

/* Each block is one warp. */
__global__ void product_tensor(const half *a, const half *b, float *product) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, FRAGMENT, FRAGMENT, DEPTH, half, row_major> rows[FRAGMENTS];
    fragment<matrix_b, FRAGMENT, FRAGMENT, DEPTH, half, row_major> columns[FRAGMENTS];
    fragment<accumulator, FRAGMENT, FRAGMENT, DEPTH, float> sums[FRAGMENTS][FRAGMENTS];
    unsigned top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    for (int i = 0; i < FRAGMENTS; i++)
        for (int j = 0; j < FRAGMENTS; j++)
            fill_fragment(sums[i][j], 0);
    for (int first = 0; first < SIDE; first += DEPTH) {
        for (int i = 0; i < FRAGMENTS; i++) {
            load_matrix_sync(rows[i], &a[(top + i * FRAGMENT) * SIDE + first], SIDE);
            load_matrix_sync(columns[i], &b[first * SIDE + left + i * FRAGMENT], SIDE);
        }
        for (int i = 0; i < FRAGMENTS; i++)
            for (int j = 0; j < FRAGMENTS; j++)
                mma_sync(sums[i][j], rows[i], columns[j], sums[i][j]);
    }
    for (int i = 0; i < FRAGMENTS; i++)
        for (int j = 0; j < FRAGMENTS; j++)
            store_matrix_sync(&product[(top + i * FRAGMENT) * SIDE + left + j * FRAGMENT],
                              sums[i][j], SIDE, mem_row_major);
}

int main(int argc, char **argv) {
    bool fixed = is_fixed(argc, argv);
    half *matrix;
    float *product;
    CHECK(cudaMalloc(&matrix, SIDE * SIDE * sizeof(half)));
    CHECK(cudaMalloc(&product, SIDE * SIDE * sizeof(float)));
    fill_modulo<<<SIDE * SIDE / BLOCK, BLOCK>>>(matrix, SQUARE_MODULUS);

    dim3 grid(SIDE / TILE, SIDE / TILE);
    double start = finished_ms();
    for (int i = 0; i < LAUNCHES; i++) {
        if (fixed)
            product_tensor<<<grid, 32>>>(matrix, matrix, product);
        else
            product_plain<<<grid, BLOCK>>>(matrix, matrix, product); // site: no_tensor_cores
    }
    double elapsed = finished_ms() - start;

    bool correct = is_square_of_fill(product, SIDE);
    CHECK(cudaFree(matrix));
    CHECK(cudaFree(product));
    return conclude(correct, elapsed);
}
