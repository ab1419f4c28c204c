#include "analyzer/libraries.h"

#include <ctype.h>
#include <string.h>

#include "common/prefix.h"

struct marker {
    const char *text, *library;
};

/* How the names of their files begin. */
static const struct marker modules[] = {
    {"libcublas", "cuBLAS"},     {"libcudnn", "cuDNN"},       {"libcufft", "cuFFT"},
    {"libcurand", "cuRAND"},     {"libcusolver", "cuSOLVER"}, {"libcusparse", "cuSPARSE"},
    {"libcutensor", "cuTENSOR"}, {"libnccl", "NCCL"},         {"libnpp", "NPP"},
    {"libnvjpeg", "nvJPEG"},     {"libnvshmem", "NVSHMEM"},   {"libnvinfer", "TensorRT"},
    {"libtorch", "PyTorch"},     {"libc10", "PyTorch"},       {"xla_cuda_plugin", "XLA"},
    {"libmpi.", "MPI"},          {"libuct", "UCX"},
};

static const struct marker kernel_markers[] = {
    {"at::native::", "PyTorch"}, {"cudnn", "cuDNN"},    {"cublas", "cuBLAS"},
    {"nvjet_", "cuBLAS"},        {"_xmma_", "cuBLAS"},  {"ampere_", "cuBLAS"},
    {"cutlass::", "CUTLASS"},    {"nccl", "NCCL"},      {"cub::", "CUB"},
    {"volta_", "cuBLAS"},        {"turing_", "cuBLAS"},
};

/* In a static link only a function such as cublasCreate shows that of libcublas. */
static bool is_entry_point(const char *function, const char *module) {
    const char *prefix = module + strlen("lib");
    return starts_with(function, prefix) && isupper((unsigned char)function[strlen(prefix)]);
}

const char *stack_library(struct query *frames, int64_t stack_id) {
    QUERY_RESTART(frames, DB_INT(stack_id));
    while (query_next(frames) && !query_int(frames, 2)) {
        const char *module = query_text_or(frames, 0, ""), *function = query_text_or(frames, 1, "");
        for (size_t i = 0; i < COUNT_OF(modules); i++)
            if (starts_with(module, modules[i].text) || is_entry_point(function, modules[i].text))
                return modules[i].library;
    }
    return NULL;
}

const char *kernel_library(const char *name) {
    /* Template arguments and parameters may name a library's types in the user's own kernel. */
    size_t length = strcspn(name, "<(");
    for (size_t i = 0; i < COUNT_OF(kernel_markers); i++)
        if (memmem(name, length, kernel_markers[i].text, strlen(kernel_markers[i].text)))
            return kernel_markers[i].library;
    return NULL;
}
