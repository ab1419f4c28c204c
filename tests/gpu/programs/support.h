/* What the test programs share, beyond what the samples do. */
#pragma once

#include "samples/sample.h"
#include <unistd.h>

/* Ends the program if a call of the driver or a library returns anything but zero. */
#define REQUIRE(call) require_zero((int)(call), __FILE__, __LINE__)

static inline void require_zero(int status, const char *file, int line) {
    if (!status)
        return;
    fprintf(stderr, "%s:%d: error %d\n", file, line, status);
    exit(EXIT_FAILURE);
}

/* Defines a kernel that adds one to a counter, so that the program can tell how often it ran. */
#define COUNTING_KERNEL(name)                                                        \
    __global__ void name(unsigned *counter) {                                        \
        if (!(thread_index() | threadIdx.y | threadIdx.z | blockIdx.y | blockIdx.z)) \
            atomicAdd(counter, 1);                                                   \
    }

static inline unsigned *new_counters(size_t count) {
    unsigned *counters;
    CHECK(cudaMalloc(&counters, count * sizeof *counters));
    CHECK(cudaMemset(counters, 0, count * sizeof *counters));
    finished_ms();
    return counters;
}

static inline unsigned read_counter(const unsigned *counter) {
    unsigned value;
    finished_ms();
    CHECK(cudaMemcpy(&value, counter, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

static inline int verdict(bool correct) {
    printf("check: %s\n", correct ? "ok" : "WRONG");
    fflush(stdout);
    return !correct;
}
