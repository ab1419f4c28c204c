#include "inject/functions.h"

#include "inject/contexts.h"
#include "inject/lock.h"
#include "inject/spool.h"
#include "inject/table.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table functions;
static struct table traits; /* By name and build, and by name alone for the latest. */

static const struct function_traits UNKNOWN = {.carveout_pct = -1};

struct traits_key {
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

const CUlaunchAttributeValue *functions_launch_attribute(const CUlaunchConfig *config,
                                                         CUlaunchAttributeID id) {
    for (unsigned i = 0; config && i < config->numAttrs; i++)
        if (config->attrs[i].id == id)
            return &config->attrs[i].value;
    return NULL;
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

void functions_mark_poller(const char *name, enum polling polling) {
    LOCK(&lock);
    struct function *function = intern(name);
    if (function && polling > function->polling)
        function->polling = polling;
}

static void keep_traits(struct traits_key key, struct function_traits learned) {
    LOCK(&lock);
    struct function_traits *known = table_find(&traits, &key, sizeof key)
                                        ?: table_add(&traits, &key, sizeof key, sizeof *known);
    if (known)
        *known = learned;
}

struct function_traits functions_learn(CUfunction handle, const char *name,
                                       struct function_build build, const CUlaunchConfig *config,
                                       CUcontext context) {
    if (!(name = name ?: name_of(handle)))
        return UNKNOWN;
    struct function function = functions_find(name);
    const CUlaunchAttributeValue *own =
        functions_launch_attribute(config, CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
    uint32_t carveout_pct =
        own ? own->sharedMemCarveout
            : functions_attribute(handle, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                                  context);
    struct function_traits learned = {
        functions_attribute(handle, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, context),
        (int32_t)carveout_pct, function.cache_config};
    if (!learned.cache_config)
        driver.cuCtxGetCacheConfig(&learned.cache_config);
    keep_traits((struct traits_key){function.name, build}, learned);
    keep_traits((struct traits_key){function.name}, learned);
    return learned;
}

struct function_traits functions_traits(const char *name, struct function_build build) {
    struct traits_key key = {functions_find(name).name, build}, any = {key.name};
    LOCK(&lock);
    const struct function_traits *known =
        table_find(&traits, &key, sizeof key) ?: table_find(&traits, &any, sizeof any);
    return known ? *known : UNKNOWN;
}
