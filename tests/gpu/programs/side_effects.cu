/* One launch with an effect that replaying it would repeat, and that no allocation call betrays.
 *
 * A __managed__ variable belongs to the whole module, so that case is a build of its own. */
#include "support.h"

#ifdef MANAGED_VARIABLE
__managed__ unsigned total;

__global__ void add_to_variable(void) {
    total += 1;
}

int main(void) {
    add_to_variable<<<1, 1>>>();
    finished_ms();
    return verdict(total == 1);
}
#else
COUNTING_KERNEL(add_on_heap)

__global__ void speak(void) {
    printf("from the GPU\n");
}

int main(int argc, char **argv) {
    if (choose_variant(argc, argv, {"heap", "printf"})) {
        speak<<<1, 1>>>();
        finished_ms();
        return verdict(true);
    }
    if (!device_attribute(cudaDevAttrPageableMemoryAccess)) {
        puts("check: skipped, since this GPU cannot reach the heap");
        return EXIT_SUCCESS;
    }
    unsigned *total = (unsigned *)calloc(1, sizeof *total);
    add_on_heap<<<1, 1>>>(total);
    finished_ms();
    return verdict(*total == 1);
}
#endif
