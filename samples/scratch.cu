/* Each round needs a scratch buffer. `leaked` allocates one each round and frees none. `churned`
 * allocates and frees one each round. `reused` keeps one for all rounds. */
#include "sample.h"

enum { COUNT = 1 << 20, ROUNDS = 100 };
enum { LEAKED, CHURNED, REUSED };

__global__ void add_one(const float *in, float *out) {
    out[thread_index()] = in[thread_index()] + 1;
}

int main(int argc, char **argv) {
    int variant = choose_variant(argc, argv, {"leaked", "churned", "reused"});
    size_t bytes = COUNT * sizeof(float);
    float *values, *scratch = NULL;
    CHECK(cudaMalloc(&values, bytes));
    CHECK(cudaMemset(values, 0, bytes));

    double start = finished_ms();
    for (int round = 0; round < ROUNDS; round++) {
        if (variant != REUSED || round == 0)
            CHECK(cudaMalloc(&scratch, bytes)); // site: leak allocation_in_loop
        add_one<<<COUNT / BLOCK, BLOCK>>>(values, scratch);
        add_one<<<COUNT / BLOCK, BLOCK>>>(scratch, values);
        if (variant == CHURNED || (variant == REUSED && round == ROUNDS - 1))
            CHECK(cudaFree(scratch));
    }
    double elapsed = finished_ms() - start;

    bool correct = ends_with(values, COUNT, [](size_t) { return 2 * ROUNDS; });
    CHECK(cudaFree(values));
    return conclude(correct, elapsed);
}
