#include "gpu/cupti_search.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>

#include "common/prefix.h"
#include "gpu/driver.h"

/* Where CUPTI lies under the root of a toolkit, a conda or Python environment, or a home folder. */
#define LAYOUTS                                      \
    "{.,lib64,lib,extras/CUPTI/lib64,targets/*/lib," \
    "{lib,.local/lib}/python3*/site-packages/nvidia/{cu13,cuda_cupti}/lib}"

struct search {
    struct error *(*adopt)(void *library);
    const char *directory;
    struct error *refusal; /* The first. */
    int major;
};

static bool try_library(struct search *search, const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return false;
    struct error *error = search->adopt(library);
    if (!error)
        return true;
    if (search->refusal)
        error_destroy(error);
    else
        search->refusal = error;
    dlclose(library);
    return false;
}

/* `layouts` is a glob pattern; `root` is taken as it is. */
static bool try_under(struct search *search, const char *root, const char *layouts) {
    if (!root || !*root || strlen(root) >= PATH_MAX)
        return false;
    char pattern[2 * PATH_MAX + sizeof LAYOUTS + 64], *end = pattern;
    for (; *root; root++) {
        if (strchr("*?[]{},\\", *root))
            *end++ = '\\';
        *end++ = *root;
    }
    snprintf(end, sizeof pattern - (size_t)(end - pattern), "/%s/libcupti.so.%d", layouts,
             search->major);
    glob_t paths = {0};
    bool found = false;
    if (glob(pattern, GLOB_BRACE, NULL, &paths) == 0)
        for (size_t i = 0; i < paths.gl_pathc && !found; i++)
            found = try_library(search, paths.gl_pathv[i]);
    globfree(&paths);
    return found;
}

struct loaded {
    const char *prefix;
    char path[PATH_MAX];
};

static int match_loaded(struct dl_phdr_info *object, size_t size, void *data) {
    (void)size;
    struct loaded *loaded = data;
    if (!starts_with(basename(object->dlpi_name), loaded->prefix))
        return 0;
    snprintf(loaded->path, sizeof loaded->path, "%s", object->dlpi_name);
    return 1;
}

/* The copy that the program itself would load later is the best: one beside its CUDA runtime. */
static bool try_beside_runtime(struct search *search) {
    struct loaded runtime = {.prefix = "libcudart.so"};
    char *slash = dl_iterate_phdr(match_loaded, &runtime) ? strrchr(runtime.path, '/') : NULL;
    if (!slash)
        return false;
    *slash = '\0';
    return try_under(search, runtime.path, "{.,../extras/CUPTI/lib64,../../cuda_cupti/lib}");
}

/* Finds toolkits and Python environments by the `bin` folders that they put on the PATH. */
static bool try_path(struct search *search) {
    AUTO_FREE char *folders = strdup(getenv("PATH") ?: "");
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));)
        if (*folder == '/' && try_under(search, folder, "../" LAYOUTS))
            return true;
    return false;
}

static bool try_everywhere(struct search *search) {
    static const char *const roots[] = {"VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (try_under(search, getenv(roots[i]), LAYOUTS))
            return true;
    char name[32];
    snprintf(name, sizeof name, "libcupti.so.%d", search->major);
    return try_library(search, name) || try_path(search) ||
           try_under(search, "/", "{usr/local,opt}/cuda*/" LAYOUTS) ||
           try_under(search, getenv("HOME"), LAYOUTS);
}

/* CUPTI does not work on a driver of an older major version. */
static int newest_usable_major(void) {
    int version = 0;
    if (driver.cuDriverGetVersion)
        driver.cuDriverGetVersion(&version);
    return version && version < 13000 ? 12 : 13;
}

static bool try_directory(struct search *search) {
    return try_under(search, search->directory, LAYOUTS);
}

static bool try_each_major(struct search *search, bool (*try_place)(struct search *search)) {
    for (search->major = newest_usable_major(); search->major >= 12; search->major--)
        if (try_place(search))
            return true;
    return false;
}

struct error *cupti_search(const char *directory, struct error *(*adopt)(void *library)) {
    struct search search = {adopt, directory};
    struct loaded copy = {.prefix = "libcupti"};
    bool found;
    if (directory)
        found = try_each_major(&search, try_directory);
    else if (dl_iterate_phdr(match_loaded, &copy))
        found = try_library(&search, copy.path);
    else
        found =
            try_each_major(&search, try_beside_runtime) || try_each_major(&search, try_everywhere);
    if (found) {
        error_destroy(search.refusal);
        return NULL;
    }
    if (search.refusal)
        return search.refusal;
    if (directory)
        return error_create(
            ERROR_INPUT, "%s holds no libcupti.so.13 or .12 that this driver can use", directory);
    return error_create(ERROR_OTHER,
                        "CUPTI was not found; install it (the CUDA toolkit, `pip install "
                        "nvidia-cuda-cupti` or conda's cuda-cupti-dev), or name its folder "
                        "with --cupti DIR");
}
