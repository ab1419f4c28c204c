// Managed memory that the host and the device touch in turn: the noisiest counts that a gate sees.
#include <cstdio>

static const int COUNT = 4 << 20, BLOCK = 256, ROUNDS = 6, WARM_LAUNCHES = 10;

__global__ void add_one(int *data) {
    data[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}

__global__ void copy_out(const int *in, int *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[i];
}

int main() {
    int *data, *copy;
    cudaMallocManaged(&data, COUNT * sizeof(int));
    cudaMalloc(&copy, COUNT * sizeof(int));
    bool right = true;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < COUNT; i++)
            data[i] = round;
        add_one<<<COUNT / BLOCK, BLOCK>>>(data);
        for (int launch = 0; launch < WARM_LAUNCHES; launch++)
            copy_out<<<COUNT / BLOCK, BLOCK>>>(data, copy);
        cudaDeviceSynchronize();
        right = right && data[COUNT - 1] == round + 1;
    }
    cudaFree(copy);
    cudaFree(data);
    puts(right ? "right" : "wrong");
    return !right;
}
