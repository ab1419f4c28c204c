// A small pipeline with a switch for each regression that a gate must catch.
//
//   pipeline STEPS [slow-compute|slow-memory|copy|leak|stride]
//
// Built with -DSPILL, `mix` gets too few registers and spills.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#ifdef SPILL
#define MIX_REGISTERS __maxnreg__(32)
#else
#define MIX_REGISTERS
#endif

static const int SMALL = 1 << 20, LARGE = 20 << 20, BLOCK = 256, TAPS = 48;

__global__ void iterate(float *data, int rounds) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = data[i];
    for (int round = 0; round < rounds; round++)
        x = x * 0.999f + 0.001f;
    data[i] = x;
}

__global__ void stream(const float4 *in, float4 *out, int count) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        out[i] = in[i];
}

__global__ void gather(const float *in, float *out, int stride) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[i * stride];
}

__global__ void MIX_REGISTERS mix(const float *in, float *out, int rounds) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float taps[TAPS], sum = 0;
#pragma unroll
    for (int tap = 0; tap < TAPS; tap++)
        taps[tap] = in[i + tap * BLOCK];
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++)
            taps[tap] = taps[tap] * 0.5f + taps[(tap + 1) % TAPS] * 0.5f;
    }
#pragma unroll
    for (int tap = 0; tap < TAPS; tap++)
        sum += taps[tap];
    out[i] = sum;
}

__global__ void tick(float *counter) {
    *counter += 1;
}

int main(int argc, char **argv) {
    int steps = argc > 1 ? atoi(argv[1]) : 200;
    const char *flaw = argc > 2 ? argv[2] : "";
    int rounds = strcmp(flaw, "slow-compute") ? 4000 : 4200;
    int streamed = strcmp(flaw, "slow-memory") ? LARGE : LARGE / 20 * 21;
    int stride = strcmp(flaw, "stride") ? 1 : 2;

    float *in, *out, *counter, ticks = 0;
    cudaMalloc(&in, 2 * LARGE * sizeof(float));
    cudaMalloc(&out, 2 * LARGE * sizeof(float));
    cudaMalloc(&counter, sizeof(float));
    cudaMemset(in, 0, 2 * LARGE * sizeof(float));
    cudaMemcpy(counter, &ticks, sizeof ticks, cudaMemcpyHostToDevice);
    for (int step = 0; step < steps; step++) {
        iterate<<<SMALL / BLOCK, BLOCK>>>(in, rounds);
        stream<<<2048, BLOCK>>>((float4 *)in, (float4 *)out, streamed / 4);
        gather<<<4 * SMALL / BLOCK, BLOCK>>>(in, out, stride);
        mix<<<SMALL / BLOCK, BLOCK>>>(in, out, 8);
        tick<<<1, 1>>>(counter);
        if (step % 10 == 0)
            cudaDeviceSynchronize();
    }
    if (!strcmp(flaw, "copy"))
        cudaMemcpy(&ticks, counter, sizeof ticks, cudaMemcpyDeviceToHost);
    cudaMemcpy(&ticks, counter, sizeof ticks, cudaMemcpyDeviceToHost);
    if (strcmp(flaw, "leak"))
        cudaFree(counter);
    cudaFree(out);
    cudaFree(in);
    printf("%g of %d steps\n", ticks, steps);
    return ticks != steps || cudaGetLastError() != cudaSuccess;
}
