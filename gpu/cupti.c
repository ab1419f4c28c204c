#include "gpu/cupti.h"

#include <dlfcn.h>

#include "gpu/cupti_search.h"

struct cupti_table cupti;

/* Before CUDA 13, API versions were serial numbers. */
static uint32_t toolkit_version(uint32_t api_version) {
    if (api_version >= 10000)
        return api_version / 100;
    if (api_version >= 27)
        return 1209;
    return api_version >= 24 ? 1206 + api_version - 24 : 0;
}

static struct error *adopt(void *library) {
    struct cupti_table table = {0};
#define X(name) table.name = (__typeof__(table.name))dlsym(library, "cupti" #name);
    CUPTI_TRACING_FUNCTIONS(X)
    CUPTI_OPTIONAL_FUNCTIONS(X)
    CUPTI_SAMPLING_FUNCTIONS(X)
#undef X
    Dl_info file;
    uint32_t api_version = 0;
    if (!table.GetVersion || !dladdr(table.GetVersion, &file) || table.GetVersion(&api_version))
        return error_create(ERROR_OTHER, "the library found as CUPTI does not give its version");
    table.path = file.dli_fname;
    table.version = toolkit_version(api_version);
    bool complete = true;
#define X(name) complete = complete && table.name;
    CUPTI_TRACING_FUNCTIONS(X)
#undef X
    if (table.version < 1206 || table.version >= 1400 || !complete)
        return error_create(ERROR_OTHER,
                            "%s has API version %u, but gpuprof needs CUPTI 12.6 to 13.x; name "
                            "another copy with --cupti DIR",
                            table.path, api_version);
    cupti = table;
    return NULL;
}

struct error *cupti_load(const char *directory) {
    return cupti.version ? NULL : cupti_search(directory, adopt);
}

struct error *cupti_error(const char *function, CUptiResult result) {
    if (result == CUPTI_SUCCESS)
        return NULL;
    const char *name = "an unknown error";
    cupti.GetResultString(result, &name);
    struct error *error;
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
        error = error_create(ERROR_PERMISSION,
                             "this user may not read GPU counters; run as root (in a container, "
                             "add --cap-add=SYS_ADMIN), or load the nvidia module with "
                             "NVreg_RestrictProfilingToAdminUsers=0");
    else if (result == CUPTI_ERROR_HARDWARE_BUSY)
        error = error_create(ERROR_OTHER, "another program holds the GPU's counters; stop the "
                                          "other profiler, or run `dcgmi profile --pause`");
    else
        error = error_create(ERROR_OTHER, "%s failed with %s", function, name);
    error->errnum = (int)result;
    return error;
}
