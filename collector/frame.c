#include "collector/frame.h"

#include <fnmatch.h>

#include "common/prefix.h"

#define PATTERNS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define PACKAGE_PATHS \
    "*/site-packages/*", "*/dist-packages/*", "*/lib/python3*/*", "*/lib64/python3*/*"
#define GENERATED_PATHS "*/torchinductor_*/*", "*/.triton/*", "*/__triton_launcher*"
#define WRAPPER_PREFIX "__wrapper__device_stub_"
#define STUB_PREFIX "__device_stub_"

static bool matches(const char *text, const char *const *patterns) {
    for (; text && *patterns; patterns++)
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

/* The first rule that matches the file's name or path decides. */
static const struct {
    enum binary_role role;
    const char *const *names, *const *paths;
} binary_rules[] = {
    {ROLE_DRIVER, PATTERNS("libcuda.so*", "libcupti*.so*", "libnvidia-*", "libnvperf_*",
                           "libgpuprof_inject.so")},
    {ROLE_INTERPRETER, PATTERNS("python", "python3", "python3.[0-9]*", "libpython3*")},
    {ROLE_RUNTIME, PATTERNS("libcudart*.so*")},
    {ROLE_SYSTEM, PATTERNS("libc.so*", "libpthread.so*", "ld-linux*")},
    {ROLE_GENERATED, NULL, PATTERNS(GENERATED_PATHS)},
    {ROLE_INSTALLED,
     PATTERNS("libcublas*", "libcudnn*", "libcufft*", "libcurand*", "libcusolver*", "libcusparse*",
              "libcutensor*", "libnccl*", "libnpp*", "libnvrtc*", "libnvJitLink*", "libnvinfer*",
              "libnvshmem*", "libtorch*", "libc10*", "libstdc++*", "libgomp*", "libomp*",
              "libmpi.*", "libuc[mpst].*"),
     PATTERNS(PACKAGE_PATHS, "/usr/lib/*", "/usr/lib64/*", "/lib/*", "/lib64/*",
              "*/targets/*-linux/lib/*")},
};

enum binary_role binary_role_of(const char *path) {
    for (size_t i = 0; i < COUNT_OF(binary_rules); i++)
        if ((binary_rules[i].names && matches(basename(path), binary_rules[i].names)) ||
            (binary_rules[i].paths && matches(path, binary_rules[i].paths)))
            return binary_rules[i].role;
    return ROLE_USER;
}

static const char *const *const foreign_python =
    PATTERNS(PACKAGE_PATHS, GENERATED_PATHS, "<frozen *", "<eval_with_key>*", "cupy*.pyx");

static const char *const *const foreign_sources =
    PATTERNS(PACKAGE_PATHS, "/usr/include/*", "/usr/lib/*", "*/include/c++/*", "*/lib/gcc/*",
             "*/targets/*-linux/include/*", "/usr/local/cuda*/include/*", "/opt/cuda/*",
             "*/include/crt/*", "*/include/cccl/*", "*/cuda_runtime.h", "*.cudafe1.*");

/* Templates of these libraries are compiled into the user's binary. */
static const char *const *const foreign_functions =
    PATTERNS("thrust::*", "cub::*", "cuda::std::*", "std::*", "__gnu_cxx::*", "__cuda*", "__nv_*");

static const char *const *const hidden_functions =
    PATTERNS("libcudart_static_*", "__cudart*", "cudart::*", "_start");

/* Matched against symbols, so a user's C++ function of such a name is not taken for one. */
static const char *const *const library_entries =
    PATTERNS("cuda[A-Z]*", "__cuda[A-Z]*", "cublas[A-Z]*", "cudnn[A-Z]*", "cufft[A-Z]*",
             "curand[A-Z]*", "cusolver[A-Z]*", "cusparse[A-Z]*", "nccl[A-Z]*");

/* Stripped libraries show only their name. */
static const struct {
    const char *framework;
    const char *const *functions, *const *modules;
} caching_allocators[] = {
    {"PyTorch",
     PATTERNS("*CUDACachingAllocator*", "*CachingHostAllocator*", "*CUDAHostAllocator*")},
    {"XLA", PATTERNS("*BFCAllocator*"), PATTERNS("xla_cuda_plugin*")},
    {"CuPy", PATTERNS("*cupy*MemoryPool*"),
     PATTERNS("memory.cpython-*.so", "pinned_memory.cpython-*.so")},
    {"RMM", PATTERNS("rmm::mr::*pool_memory_resource*", "rmm::mr::*arena*",
                     "rmm::mr::*fixed_size_memory_resource*")},
    {"CUB", PATTERNS("cub::*CachingDeviceAllocator*")},
    {"ONNX Runtime", PATTERNS("onnxruntime::BFCArena*")},
    {"ggml", PATTERNS("ggml_cuda_pool_*")},
};

static const struct {
    const char *pattern;
    enum api_class api_class;
} runtime_functions[] = {
    {"cudaLaunch*Kernel*", API_LAUNCH},
    {"cudaGraphLaunch*", API_GRAPH_LAUNCH},
    {"cudaMemcpy*", API_COPY},
    {"cudaMemset*", API_MEMSET},
    {"cudaMemPrefetch*", API_PREFETCH},
    {"cudaMemAdvise*", API_PREFETCH},
    {"cudaMalloc*", API_ALLOC},
    {"cudaHostAlloc*", API_ALLOC},
    {"cudaHostRegister*", API_ALLOC},
    {"cudaFree*", API_FREE},
    {"cudaHostUnregister*", API_FREE},
    {"cuda*Synchronize*", API_SYNC},
    {"cudaGraphInstantiate*", API_MODULE},
    {"cudaLibraryLoad*", API_MODULE},
    {"cudaDeviceReset", API_CONTEXT},
    {"cudaSetDevice", API_CONTEXT},
    {"cudaInitDevice", API_CONTEXT},
};

static enum api_class runtime_class(const char *function) {
    function += strspn(function, "_");
    for (size_t i = 0; i < COUNT_OF(runtime_functions); i++)
        if (fnmatch(runtime_functions[i].pattern, function, 0) == 0)
            return runtime_functions[i].api_class;
    return API_CLASS_COUNT;
}

size_t frame_runtime_function(const struct frame *frame, enum api_class api_class,
                              const char **name) {
    if (!frame->is_library_entry || runtime_class(frame->function) != api_class)
        return 0;
    *name = frame->function + strspn(frame->function, "_");
    return strcspn(*name, "_<");
}

static const char *caching_allocator_of(const struct frame *frame) {
    for (size_t i = 0; i < COUNT_OF(caching_allocators); i++)
        if (matches(frame->function, caching_allocators[i].functions) ||
            (caching_allocators[i].modules &&
             matches(frame->module, caching_allocators[i].modules)))
            return caching_allocators[i].framework;
    return NULL;
}

static enum site_rank python_rank(const struct frame *frame) {
    if (!*frame->file || matches(frame->file, foreign_python))
        return SITE_NONE;
    return *frame->file == '<' ? SITE_PYTHON_STRING : SITE_PYTHON;
}

/* The runtime's header wraps some of its functions in C++ ones of the same name. */
static bool is_runtime_wrapper(const struct frame *frame) {
    return frame->function && runtime_class(frame->function) != API_CLASS_COUNT &&
           (starts_with(frame->symbol, "_ZL") || strchr(frame->function, '<'));
}

/* The name without its namespaces and template arguments. */
static char *bare_name(const char *function) {
    const char *end = function + strcspn(function, "<");
    const char *colon = memrchr(function, ':', (size_t)(end - function));
    const char *start = colon ? colon + 1 : function;
    return must(strndup(start, (size_t)(end - start)));
}

static bool is_stub(const char *function) {
    AUTO_FREE char *name = function ? bare_name(function) : NULL;
    return starts_with(name, STUB_PREFIX) || starts_with(name, WRAPPER_PREFIX);
}

void frame_classify(struct frame *frame) {
    if (frame->role == ROLE_PYTHON) {
        frame->rank = python_rank(frame);
        return;
    }
    bool has_own_source = frame->file && !matches(frame->file, foreign_sources);
    frame->is_hidden = matches(frame->function, hidden_functions) ||
                       (frame->role == ROLE_RUNTIME && !frame->function);
    frame->is_stub = is_stub(frame->function);
    frame->is_library_entry =
        !has_own_source && (matches(frame->symbol, library_entries) || is_runtime_wrapper(frame));
    frame->caching_allocator = caching_allocator_of(frame);
    if (frame->role != ROLE_USER || frame->is_stub || frame->is_library_entry ||
        matches(frame->function, foreign_functions))
        frame->rank = SITE_NONE;
    else if (frame->file)
        frame->rank = has_own_source ? SITE_NATIVE : SITE_NONE;
    else
        frame->rank = SITE_WITHOUT_LINE;
}

/* A template's stub has a wrapper, named after the kernel. Another stub holds the kernel's mangled
 * name. The host function may have left by a tail call, so the name must be checked. */
bool frame_owns_stub(const struct frame *caller, const struct frame *stub) {
    if (!stub->is_stub || !caller->function)
        return false;
    AUTO_FREE char *name = bare_name(caller->function);
    AUTO_FREE char *stub_name = bare_name(stub->function);
    if (starts_with(stub_name, WRAPPER_PREFIX))
        return strcmp(stub_name + strlen(WRAPPER_PREFIX), name) == 0;
    AUTO_FREE char *mangled = text_format("%zu%s", strlen(name), name);
    return !starts_with(caller->symbol, "_Z") && strstr(stub_name, mangled);
}
