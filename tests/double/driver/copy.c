/* Copies and memsets. */
#include "tests/double/driver/driver.h"

enum { BYTES_PER_NS = 20, LATENCY_NS = 500 };

static void place(CUdeviceptr address, CUpti_ActivityMemoryKind *kind, int *device) {
    HOLD(&device_lock);
    struct block *block = block_at(address);
    *kind = block ? block->kind : CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
    *device =
        block && block->kind != CUPTI_ACTIVITY_MEMORY_KIND_PINNED ? block->context->device : -1;
}

static struct work transfer(enum work_kind kind, CUdeviceptr to, CUdeviceptr from, size_t bytes) {
    struct work work = {.kind = kind, .data = to, .source = from, .bytes = bytes, .copies = 1};
    work.duration_ns = LATENCY_NS + (int64_t)bytes / BYTES_PER_NS;
    place(to, &work.target_kind, &work.target_device);
    place(from, &work.source_kind, &work.source_device);
    return work;
}

static CUresult copy_now(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
    CUresult result = stream_submit(NULL, transfer(WORK_COPY, to, from, bytes));
    return result ?: work_wait(current_context(), stream_resolve(NULL), work_submitted());
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
    API(cuMemcpyHtoD, copy_now(to, (CUdeviceptr)from, bytes), to, from, bytes);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
    API(cuMemcpyDtoH, copy_now((CUdeviceptr)to, from, bytes), to, from, bytes);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    API(cuMemcpyAsync, stream_submit(stream, transfer(WORK_COPY, to, from, bytes)), to, from, bytes,
        stream);
}

CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                      CUcontext from_context, size_t bytes) {
    API(cuMemcpyPeer, copy_now(to, from, bytes), to, to_context, from, from_context, bytes);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
    API(cuMemsetD8Async, stream_submit(stream, transfer(WORK_SET, to, 0, bytes)), to, value, bytes,
        stream);
}

#if CUDA_VERSION >= 13000
/* One record stands for the whole batch. No bytes move. */
static struct work batch(const CUdeviceptr *to, const CUdeviceptr *from, const size_t *sizes,
                         size_t count) {
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += sizes[i];
    struct work work = transfer(WORK_COPY, to[0], from[0], bytes);
    work.copies = count;
    work.data = 0;
    return work;
}

CUresult cuMemcpyBatchAsync(CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count,
                            CUmemcpyAttributes *attributes, size_t *indices, size_t attribute_count,
                            CUstream stream) {
    API(cuMemcpyBatchAsync, stream_submit(stream, batch(to, from, sizes, count)), to, from, sizes,
        count, attributes, indices, attribute_count, stream);
}
#endif
