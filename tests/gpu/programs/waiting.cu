/* Programs that counting a launch could break. Every wait gives up after PATIENCE.
 *
 * `pair`: two kernels wait for each other. `host`: a kernel waits for the host. The `later_`
 * variants run their first launches alone, and only then wait. `increment`: kernels add one to a
 * counter in each kind of memory. `new_stream`: the first launch waits for a stream that is created
 * after it. `last_of_many`: each of many shapes finishes alone for a different number of launches.
 */
#include "support.h"

enum { ROUNDS = 60, ROUNDS_ALONE = 4, PAUSE_US = 10000 };
enum { PAIR, LATER_PAIR, HOST, LATER_HOST, INCREMENT, NEW_STREAM, LAST_OF_MANY };
static const long long PATIENCE = 1000000000; /* Cycles: about half a second. */

__global__ void meet(volatile unsigned *mine, volatile unsigned *other, unsigned round,
                     unsigned *met) {
    *mine = round;
    __threadfence_system();
    for (long long start = clock64(); *other < round;)
        if (clock64() - start > PATIENCE)
            return;
    atomicAdd(met, 1);
}

COUNTING_KERNEL(add_on_device)
COUNTING_KERNEL(add_on_host)
COUNTING_KERNEL(add_on_managed)

static bool all_met(unsigned *met, unsigned expected) {
    unsigned got = read_counter(met);
    printf("met: %u of %u\n", got, expected);
    return got == expected;
}

static bool wait_for_each_other(unsigned rounds_alone) {
    unsigned *met = new_counters(3), *flags = met + 1;
    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams)
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for (unsigned round = 1; round <= ROUNDS; round++) {
        bool alone = round <= rounds_alone;
        meet<<<1, 1, 0, streams[0]>>>(&flags[0], &flags[!alone], round, met);
        if (!alone)
            meet<<<1, 1, 0, streams[1]>>>(&flags[1], &flags[0], round, met);
        finished_ms();
        usleep(PAUSE_US);
    }
    return all_met(met, 2 * ROUNDS - rounds_alone);
}

static bool wait_for_host(unsigned rounds_alone) {
    unsigned *met = new_counters(1), *flags;
    CHECK(cudaHostAlloc(&flags, 2 * sizeof *flags, cudaHostAllocMapped));
    volatile unsigned *go = &flags[1];
    *go = rounds_alone;
    for (unsigned round = 1; round <= ROUNDS; round++) {
        meet<<<1, 1>>>(&flags[0], go, round, met);
        usleep(PAUSE_US);
        if (round > rounds_alone)
            *go = round;
        finished_ms();
    }
    return all_met(met, ROUNDS);
}

static bool wait_for_new_stream(void) {
    unsigned *met = new_counters(3), *flags = met + 1;
    meet<<<1, 1>>>(&flags[0], &flags[1], 1, met);
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    meet<<<1, 1, 0, stream>>>(&flags[1], &flags[0], 1, met);
    return all_met(met, 2);
}

/* For some shape, the first launch to wait is the one that a cycle would patch. */
static bool wait_after_any_number(void) {
    enum { SHAPES = 24 };
    unsigned *met = new_counters(1), *flags, turn = 0;
    CHECK(cudaHostAlloc(&flags, 2 * sizeof *flags, cudaHostAllocMapped));
    volatile unsigned *go = &flags[1];
    *go = 0;
    for (unsigned round = 0; round < SHAPES + 6; round++) {
        for (unsigned shape = 0; shape < SHAPES; shape++) {
            turn++;
            if (round <= shape)
                *go = turn;
            meet<<<1, 1, 4 * shape>>>(&flags[0], go, turn, met);
            *go = turn;
            finished_ms();
        }
        usleep(PAUSE_US);
    }
    return all_met(met, turn);
}

static bool increment(void) {
    unsigned *device = new_counters(1), *host, *managed;
    add_on_device<<<1, 32>>>(device);
    bool once = read_counter(device) == 1;
    CHECK(cudaMallocHost(&host, sizeof *host));
    CHECK(cudaMallocManaged(&managed, sizeof *managed));
    *host = *managed = 0;
    for (int round = 0; round < ROUNDS; round++) {
        add_on_host<<<1, 32>>>(host);
        add_on_managed<<<1, 32>>>(managed);
        finished_ms();
        usleep(PAUSE_US);
    }
    return once && *host == ROUNDS && *managed == ROUNDS;
}

int main(int argc, char **argv) {
    int variant = choose_variant(
        argc, argv,
        {"pair", "later_pair", "host", "later_host", "increment", "new_stream", "last_of_many"});
    unsigned rounds_alone = variant == LATER_PAIR || variant == LATER_HOST ? ROUNDS_ALONE : 0;
    if (variant == NEW_STREAM)
        return verdict(wait_for_new_stream());
    if (variant == LAST_OF_MANY)
        return verdict(wait_after_any_number());
    if (variant == INCREMENT)
        return verdict(increment());
    return verdict(variant >= HOST ? wait_for_host(rounds_alone)
                                   : wait_for_each_other(rounds_alone));
}
