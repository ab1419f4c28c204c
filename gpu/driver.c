#include "gpu/driver.h"

#include <dlfcn.h>

#define SYMBOL(name) #name

struct driver_table driver;

struct error *driver_load(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return error_create(ERROR_OTHER, "no NVIDIA driver was found (libcuda.so.1); install one, "
                                         "or start the container with --gpus all");
    struct driver_table table;
#define X(name) table.name = (__typeof__(table.name))dlsym(library, SYMBOL(name));
    DRIVER_FUNCTIONS(X)
    DRIVER_RECENT_FUNCTIONS(X)
#undef X
#define X(name)      \
    if (!table.name) \
        return error_create(ERROR_OTHER, "the NVIDIA driver lacks %s; update it", #name);
    DRIVER_FUNCTIONS(X)
#undef X
    driver = table;
    return NULL;
}

struct error *driver_error(const char *function, CUresult result) {
    if (result == CUDA_SUCCESS)
        return NULL;
    const char *name = NULL;
    driver.cuGetErrorName(result, &name);
    return error_create(ERROR_OTHER, "%s failed with %s", function, name ?: "an unknown error");
}
