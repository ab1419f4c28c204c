/* A CUDA runtime that runs nothing, and writes each launch and allocation to a spool with its real
 * stack. So nvcc's own stubs are tested without a GPU. The spool goes to the working directory. */
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include "tests/collector/script.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC visibility push(default)

struct dim3 {
    unsigned x, y, z;
};

static struct script script;
static struct dim3 pushed_grid;
static struct {
    const void *function;
    const char *name;
} kernels[64];
static size_t kernel_count;

static void finish(void) {
    script_end(&script);
}

static __attribute__((noinline)) uint32_t put_origin(const char *api, enum api_class api_class) {
    void *addresses[64];
    int count = backtrace(addresses, COUNT_OF(addresses));
    struct stack_frame frames[COUNT_OF(addresses)];
    for (int i = 1; i < count; i++) {
        Dl_info info;
        struct link_map *map;
        dladdr1(addresses[i], &info, (void **)&map, RTLD_DL_LINKMAP);
        AUTO_FREE char *path = realpath(*map->l_name ? map->l_name : "/proc/self/exe", NULL);
        frames[i - 1] = (struct stack_frame){(uintptr_t)addresses[i] - map->l_addr,
                                             script_module(&script, path)};
    }
    return script_origin(&script, api, api_class, script_stack(&script, frames, count - 1));
}

static inline __attribute__((always_inline)) int launch(const void *function, struct dim3 grid) {
    size_t i = 0;
    while (kernels[i].function != function)
        i++;
    uint32_t shape = script_shape(&script, kernels[i].name, grid.x);
    script_call(&script, shape, put_origin("cuLaunchKernel", API_LAUNCH), 10, 20);
    script_kernel(&script, shape, shape, 30, 40);
    return 0;
}

void **__cudaRegisterFatBinary(void) {
    static void *handle;
    script = script_begin(".");
    atexit(finish);
    return &handle;
}

void __cudaRegisterFunction(void **handle, const char *function, const char *name) {
    (void)handle;
    kernels[kernel_count].function = function;
    kernels[kernel_count++].name = name;
}

int __cudaPushCallConfiguration(struct dim3 grid) {
    pushed_grid = grid;
    return 0;
}

int __cudaPopCallConfiguration(struct dim3 *grid) {
    *grid = pushed_grid;
    return 0;
}

int __cudaGetKernel(const void **kernel, const void *function) {
    *kernel = function;
    return 0;
}

int __cudaLaunchKernel(const void *function, struct dim3 grid) {
    return launch(function, grid);
}

int cudaLaunchKernel(const void *function, struct dim3 grid) {
    return launch(function, grid);
}

int cudaMalloc(void **pointer, size_t bytes) {
    *pointer = &script;
    uint32_t origin = put_origin("cuMemAlloc", API_ALLOC);
    SCRIPT_PUT(&script, RECORD_ALLOC, record_alloc, origin, origin, bytes, SCRIPT_START_NS);
    return 0;
}

#define DOES_NOTHING(name) \
    int name(void) {       \
        return 0;          \
    }
DOES_NOTHING(__cudaRegisterFatBinaryEnd)
DOES_NOTHING(__cudaUnregisterFatBinary)
DOES_NOTHING(__cudaRegisterVar)
DOES_NOTHING(__cudaInitModule)
DOES_NOTHING(cudaFree)
DOES_NOTHING(cudaGetLastError)
DOES_NOTHING(cudaGetErrorName)
DOES_NOTHING(cudaGetErrorString)
