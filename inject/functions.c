#include "inject/functions.h"

#include "inject/contexts.h"
#include "inject/lock.h"
#include "inject/spool.h"
#include "inject/table.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table functions;
static struct table frames; /* Local bytes, by name and build, and by name alone for the latest. */

struct frame_key {
    uint32_t name;
    struct function_build build;
};

static struct function *intern(const char *name) {
    size_t size = strlen(name);
    struct function *function = table_find(&functions, name, size);
    if (!function && (function = table_add(&functions, name, size, sizeof *function)))
        function->name = spool_string(name);
    return function;
}

struct function functions_find(const char *name) {
    LOCK(&lock);
    return *(intern(name) ?: &(struct function){0});
}

uint32_t functions_attribute(CUfunction handle, CUfunction_attribute which, CUcontext context) {
    int value = 0;
    if (driver.cuFuncGetAttribute && driver.cuKernelGetAttribute &&
        driver.cuFuncGetAttribute(&value, which, handle) != CUDA_SUCCESS)
        driver.cuKernelGetAttribute(&value, which, (CUkernel)handle, contexts_device(context));
    return (uint32_t)value;
}

CUfunction functions_load(CUfunction handle, CUcontext context) {
    CUfunction function = NULL;
    bool is_kernel = driver.cuKernelGetFunction &&
                     driver.cuKernelGetFunction(&function, (CUkernel)handle) == CUDA_SUCCESS;
    functions_attribute(handle, CU_FUNC_ATTRIBUTE_NUM_REGS, context);
    return is_kernel ? function : handle;
}

/* NULL if the driver does not say. */
static const char *name_of(CUfunction handle) {
    const char *name = NULL;
    if (driver.cuFuncGetName && driver.cuKernelGetName &&
        driver.cuFuncGetName(&name, handle) != CUDA_SUCCESS)
        driver.cuKernelGetName(&name, (CUkernel)handle);
    return name;
}

void functions_set_cache_config(CUfunction handle, CUfunc_cache config) {
    const char *name = name_of(handle);
    LOCK(&lock);
    struct function *function = name ? intern(name) : NULL;
    if (function)
        function->cache_config = config;
}

void functions_mark_printer(const char *name) {
    LOCK(&lock);
    struct function *function = intern(name);
    if (function)
        function->prints = true;
}

static void set_frame(struct frame_key key, uint32_t local_bytes) {
    LOCK(&lock);
    uint32_t *known = table_find(&frames, &key, sizeof key)
                          ?: table_add(&frames, &key, sizeof key, sizeof *known);
    if (known)
        *known = local_bytes;
}

void functions_learn(CUfunction handle, const char *name, struct function_build build,
                     CUcontext context) {
    name = name ?: name_of(handle);
    if (!name)
        return;
    uint32_t local_bytes = functions_attribute(handle, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, context);
    uint32_t id = functions_find(name).name;
    set_frame((struct frame_key){id, build}, local_bytes);
    set_frame((struct frame_key){id}, local_bytes);
}

uint32_t functions_local_bytes(const char *name, struct function_build build) {
    struct frame_key key = {functions_find(name).name, build}, any = {key.name};
    LOCK(&lock);
    const uint32_t *known =
        table_find(&frames, &key, sizeof key) ?: table_find(&frames, &any, sizeof any);
    return known ? *known : 0;
}
