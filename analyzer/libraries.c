#include "analyzer/libraries.h"

#include <string.h>

struct marker {
    const char *text, *library;
};

/* A prefix begins the name of the library's file after "lib", and those of its functions, which is
 * all that shows of it in a static link. */
static const struct marker prefixes[] = {
    {"cublas", "cuBLAS"},     {"cudnn", "cuDNN"},       {"cufft", "cuFFT"},
    {"curand", "cuRAND"},     {"cusolver", "cuSOLVER"}, {"cusparse", "cuSPARSE"},
    {"cutensor", "cuTENSOR"}, {"nccl", "NCCL"},         {"npp", "NPP"},
    {"nvjpeg", "nvJPEG"},     {"nvshmem", "NVSHMEM"},   {"nvinfer", "TensorRT"},
    {"torch", "PyTorch"},     {"c10", "PyTorch"},       {"xla", "XLA"},
    {"mpi", "MPI"},           {"uct", "UCX"},
};

static const struct marker kernel_markers[] = {
    {"at::native::", "PyTorch"}, {"cudnn", "cuDNN"},   {"cublas", "cuBLAS"},
    {"nvjet_", "cuBLAS"},        {"_xmma_", "cuBLAS"}, {"ampere_", "cuBLAS"},
    {"cutlass::", "CUTLASS"},    {"nccl", "NCCL"},     {"cub::", "CUB"},
};

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *stack_library(struct query *frames, int64_t stack_id) {
    QUERY_RESTART(frames, DB_INT(stack_id));
    while (query_next(frames) && !query_int(frames, 2)) {
        const char *module = query_text_or(frames, 0, ""), *function = query_text_or(frames, 1, "");
        module += starts_with(module, "lib") ? strlen("lib") : 0;
        for (size_t i = 0; i < COUNT_OF(prefixes); i++)
            if (starts_with(module, prefixes[i].text) || starts_with(function, prefixes[i].text))
                return prefixes[i].library;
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
