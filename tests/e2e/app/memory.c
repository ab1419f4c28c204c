/* Steps that allocate, copy and look at memory. */
#include "tests/e2e/app/app.h"

static CUresult allocate_kind(const char *kind, CUdeviceptr *out, size_t bytes, CUstream stream) {
    static const CUmemAllocationProp on_device = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                                  .location = {CU_MEM_LOCATION_TYPE_DEVICE}};
    size_t pitch;
    if (IS(kind, "device"))
        return cuMemAlloc(out, bytes); /* site: device */
    if (IS(kind, "pitched"))
        return cuMemAllocPitch(out, &pitch, bytes / 4, 4, 4); /* site: pitched */
    if (IS(kind, "managed"))
        return cuMemAllocManaged(out, bytes, CU_MEM_ATTACH_GLOBAL); /* site: managed */
    if (IS(kind, "pinned"))
        return cuMemHostAlloc((void **)out, bytes, CU_MEMHOSTALLOC_DEVICEMAP); /* site: pinned */
    if (IS(kind, "pooled"))
        return cuMemAllocAsync(out, bytes, stream); /* site: pooled */
    if (IS(kind, "virtual"))
        return cuMemCreate(out, bytes, &on_device, 0); /* site: virtual */
    CUDA_ARRAY_DESCRIPTOR shape = {bytes / 16, 4, CU_AD_FORMAT_FLOAT, 1};
    if (IS(kind, "array"))
        return cuArrayCreate((CUarray *)out, &shape); /* site: array */
    if (IS(kind, "ipc"))
        return cuIpcOpenMemHandle(out, (CUipcMemHandle){0}, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
    void *host = calloc(1, bytes);
    *out = (CUdeviceptr)host;
    if (IS(kind, "registered"))
        return cuMemHostRegister(host, bytes, CU_MEMHOSTREGISTER_DEVICEMAP); /* site: registered */
    return IS(kind, "pageable") ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static struct buffer *operand(const struct step *step, size_t position) {
    return NAMED(struct buffer, step->words[position]);
}

static void allocate(const struct step *step) {
    use_gpu();
    struct buffer *buffer = operand(step, 1);
    snprintf(buffer->kind, sizeof buffer->kind, "%s", option(step, "kind", "device"));
    buffer->bytes = number(step, "bytes", 4096);
    CHECK(cuCtxGetCurrent(&buffer->context));
    CHECK(allocate_kind(buffer->kind, &buffer->address, buffer->bytes, stream_option(step)) -
          number(step, "result", CUDA_SUCCESS));
}

static void release(const struct step *step) {
    struct buffer *buffer = operand(step, 1);
    if (IS(buffer->kind, "pinned"))
        CHECK(cuMemFreeHost((void *)buffer->address));
    else if (IS(buffer->kind, "registered"))
        CHECK(cuMemHostUnregister((void *)buffer->address));
    else if (IS(buffer->kind, "pooled"))
        CHECK(cuMemFreeAsync(buffer->address, stream_option(step)));
    else if (IS(buffer->kind, "virtual"))
        CHECK(cuMemRelease(buffer->address));
    else if (IS(buffer->kind, "array"))
        CHECK(cuArrayDestroy((CUarray)buffer->address));
    else if (IS(buffer->kind, "ipc"))
        CHECK(cuIpcCloseMemHandle(buffer->address));
    else
        CHECK(cuMemFree(buffer->address));
}

static void copy(const struct step *step) {
    struct buffer to = *operand(step, 1), from = *operand(step, 2);
    size_t bytes = number(step, "bytes", (int64_t)from.bytes);
    CUstream on = stream_option(step);
    const char *how = option(step, "how", "async");
    if (IS(how, "async"))
        CHECK(cuMemcpyAsync(to.address, from.address, bytes, on)); /* site: async */
    else if (IS(how, "up"))
        CHECK(cuMemcpyHtoD(to.address, (void *)from.address, bytes)); /* site: up */
    else if (IS(how, "down"))
        CHECK(cuMemcpyDtoH((void *)to.address, from.address, bytes)); /* site: down */
    else
        CHECK(cuMemcpyPeer(to.address, to.context, from.address, from.context, bytes));
}

#if CUDA_VERSION >= 13000
static void copy_batch(const struct step *step) {
    CUdeviceptr to = operand(step, 1)->address, from = operand(step, 2)->address;
    CUmemcpyAttributes attributes = {CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    CHECK(cuMemcpyBatchAsync((CUdeviceptr[]){to, to, to}, (CUdeviceptr[]){from, from, from},
                             (size_t[]){100, 200, 300}, 3, &attributes, (size_t[]){0}, 1,
                             stream_option(step)));
}
#endif

static void clear(const struct step *step) {
    struct buffer *buffer = operand(step, 1);
    CUstream on = stream_option(step);
    CHECK(cuMemsetD8Async(buffer->address, 0, buffer->bytes, on)); /* site: memset */
}

static void touch(const struct step *step) {
    double_touch(operand(step, 1)->address); /* site: touch */
}

static void prefetch(const struct step *step) {
    struct buffer *buffer = operand(step, 1);
    CUmemLocation device = {CU_MEM_LOCATION_TYPE_DEVICE};
    CHECK(cuMemPrefetchAsync_v2(buffer->address, buffer->bytes, device, 0, stream_option(step)));
}

static void mapped(const struct step *step) {
    const CUdeviceptr address = 1ULL << 40;
    struct buffer *buffer = operand(step, 1);
    CHECK(cuMemMap(address, buffer->bytes, 0, buffer->address, 0));
    run_steps(step->body);
    CHECK(cuMemUnmap(address, buffer->bytes));
}

/* The host lets a waiting kernel go. */
static void post(const struct step *step) {
    ++*(_Atomic int *)operand(step, 1)->address;
}

/* The second word is 1 if a kernel gave up waiting. */
static void print(const struct step *step) {
    const int *words = (const int *)operand(step, 1)->address;
    printf("%s %d %d\n", step->words[1], words[0], words[1]);
}

const struct verb memory_verbs[] = {
    {"alloc", allocate},
    {"free", release},
    {"copy", copy},
    {"clear", clear},
    {"touch", touch},
    {"post", post},
    {"prefetch", prefetch},
    {"mapped", mapped, true},
    {"print", print},
#if CUDA_VERSION >= 13000
    {"batch", copy_batch},
#endif
    {NULL},
};
