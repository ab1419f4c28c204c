/* `marked` launches before, between and after cudaProfilerStart and Stop. `server` launches about
 * once a millisecond for a minute, and says when it has run for two seconds. */
#include "support.h"
#include <cuda_profiler_api.h>

enum { LAUNCHES = 100 };

COUNTING_KERNEL(outside)
COUNTING_KERNEL(inside)
COUNTING_KERNEL(request)

static void launch(void (*kernel)(unsigned *), unsigned *counter) {
    for (int i = 0; i < LAUNCHES; i++)
        kernel<<<1, 32>>>(counter);
    finished_ms();
}

int main(int argc, char **argv) {
    unsigned *counter = new_counters(1);
    if (choose_variant(argc, argv, {"marked", "server"})) {
        for (int i = 0; i < 60000; i++) {
            request<<<1, 32>>>(counter);
            usleep(1000);
            if (i == 2000)
                verdict(read_counter(counter) == 2001);
        }
        return EXIT_FAILURE;
    }
    for (int window = 0; window < 2; window++) {
        launch(outside, counter);
        CHECK(cudaProfilerStart());
        launch(inside, counter);
        CHECK(cudaProfilerStop());
    }
    launch(outside, counter);
    return verdict(read_counter(counter) == 5 * LAUNCHES);
}
