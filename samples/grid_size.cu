/* One grid-stride kernel doing the same work in three grids. `small` leaves most SMs empty. `tail`
 * has one block more than the GPU holds at once, which then runs alone. `even` is one full wave. */
#include "sample.h"

enum { THREADS = 1024, STEPS = 256, MULTIPLIER = 1664525, LAUNCHES = 30 };
enum { SMALL, TAIL, EVEN };

static __host__ __device__ unsigned scramble(unsigned value, unsigned multiplier) {
    for (int step = 0; step < STEPS; step++)
        value = value * multiplier + multiplier;
    return value;
}

__global__ void sum_scrambled(unsigned *total, unsigned count, unsigned multiplier) {
    unsigned sum = 0;
    for (unsigned i = thread_index(); i < count; i += gridDim.x * THREADS)
        sum += scramble(i, multiplier);
    atomicAdd(total, sum);
}

/* `scramble` is affine, so the sum has a closed form. */
static unsigned expected_sum(unsigned count) {
    unsigned offset = scramble(0, MULTIPLIER), slope = scramble(1, MULTIPLIER) - offset;
    return slope * (unsigned)(count * (count - 1ull) / 2) + offset * count;
}

int main(int argc, char **argv) {
    int variant = choose_variant(argc, argv, {"small", "tail", "even"});
    int sms = device_attribute(cudaDevAttrMultiProcessorCount), blocks_per_sm;
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_sm, sum_scrambled, THREADS, 0));
    unsigned wave = sms * blocks_per_sm, count = wave * (wave + 1) * THREADS / 2;
    unsigned blocks = variant == SMALL ? (sms + 3) / 4 : variant == TAIL ? wave + 1 : wave;
    unsigned *total, got;
    CHECK(cudaMalloc(&total, sizeof *total));
    CHECK(cudaMemset(total, 0, sizeof *total));

    double start = finished_ms();
    for (int i = 0; i < LAUNCHES; i++)
        sum_scrambled<<<blocks, THREADS>>>(total, count, MULTIPLIER); // site: small_grid long_tail
    double elapsed = finished_ms() - start;

    CHECK(cudaMemcpy(&got, total, sizeof got, cudaMemcpyDeviceToHost));
    CHECK(cudaFree(total));
    return conclude(got == LAUNCHES * expected_sum(count), elapsed);
}
