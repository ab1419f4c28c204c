/* A matrix product. `naive` loads both operands of every multiply-add from global memory. `tiled`
 * loads each once for a block, which shows on the roofline as less traffic for the same FLOPs. */
#include "square.h"

enum { SIDE = 1024, TILE = 32, LAUNCHES = 20 };
enum { NAIVE, TILED };

__global__ void matmul_naive(const float *a, const float *b, float *product) {
    unsigned column = blockIdx.x * TILE + threadIdx.x, row = blockIdx.y * TILE + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < SIDE; k++)
        sum += a[row * SIDE + k] * b[k * SIDE + column];
    product[row * SIDE + column] = sum;
}

__global__ void matmul_tiled(const float *a, const float *b, float *product) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    unsigned x = threadIdx.x, y = threadIdx.y;
    unsigned column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
    float sum = 0;
    for (int first = 0; first < SIDE; first += TILE) {
        a_tile[y][x] = a[row * SIDE + first + x];
        b_tile[y][x] = b[(first + y) * SIDE + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    product[row * SIDE + column] = sum;
}

int main(int argc, char **argv) {
    int variant = choose_variant(argc, argv, {"naive", "tiled"});
    float *matrix, *product;
    CHECK(cudaMalloc(&matrix, SIDE * SIDE * sizeof(float)));
    CHECK(cudaMalloc(&product, SIDE * SIDE * sizeof(float)));
    fill_modulo<<<SIDE * SIDE / BLOCK, BLOCK>>>(matrix, SQUARE_MODULUS);

    dim3 grid(SIDE / TILE, SIDE / TILE), block(TILE, TILE);
    double start = finished_ms();
    for (int i = 0; i < LAUNCHES; i++) {
        if (variant == NAIVE)
            matmul_naive<<<grid, block>>>(matrix, matrix, product);
        else
            matmul_tiled<<<grid, block>>>(matrix, matrix, product);
    }
    double elapsed = finished_ms() - start;

    bool correct = is_square_of_fill(product, SIDE);
    CHECK(cudaFree(matrix));
    CHECK(cudaFree(product));
    return conclude(correct, elapsed);
}
