/* Allocations of every kind. */
#include <sys/mman.h>
#include <utlist.h>

#include "tests/double/driver/driver.h"

#define KIND(name) CUPTI_ACTIVITY_MEMORY_KIND_##name

enum { POOL_GRAIN = 32 << 20, PITCH_GRAIN = 512 };

static struct block *blocks;

static size_t round_up(size_t bytes, size_t grain) {
    return (bytes + grain - 1) / grain * grain;
}

struct block *block_at(CUdeviceptr address) {
    struct block *block;
    LL_FOREACH (blocks, block) {
        if (address - block->address < block->bytes)
            break;
    }
    return block;
}

static CUresult add_block(struct block model, void *address_out) {
    if (model.bytes > DEVICE_BYTES)
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (!model.borrowed)
        model.address = (CUdeviceptr)mmap(NULL, model.bytes, PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    struct block *block = malloc(sizeof *block);
    require(block && model.address != (CUdeviceptr)MAP_FAILED, "out of memory");
    HOLD(&device_lock);
    *block = model;
    CUcontext context = block->context = current_context();
    LL_PREPEND(blocks, block);
    context->pool_used += model.pooled ? model.bytes : 0;
    if (context->pool_used > context->pool_reserved)
        context->pool_reserved = round_up(context->pool_used, POOL_GRAIN);
    if (address_out)
        __builtin_memcpy(address_out, &block->address, sizeof block->address);
    return CUDA_SUCCESS;
}
#define ALLOCATE(out, size, ...) add_block((struct block){.bytes = (size), __VA_ARGS__}, out)

static void remove_block(struct block *block) {
    LL_DELETE(blocks, block);
    block->context->pool_used -= block->pooled ? block->bytes : 0;
    if (!block->borrowed)
        munmap((void *)block->address, block->bytes);
    free(block);
}

static CUresult release(CUdeviceptr address) {
    double_wait_idle(current_context());
    HOLD(&device_lock);
    struct block *block = block_at(address);
    if (block)
        remove_block(block);
    return block || !address ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

void context_free_memory(CUcontext context) {
    HOLD(&device_lock);
    struct block *block, *next;
    LL_FOREACH_SAFE(blocks, block, next) {
        if (block->context == context)
            remove_block(block);
    }
}

CUresult cuMemAlloc(CUdeviceptr *out, size_t bytes) {
    API(cuMemAlloc, ALLOCATE(out, bytes, .kind = KIND(DEVICE)), out, bytes);
}

CUresult cuMemAllocPitch(CUdeviceptr *out, size_t *pitch, size_t width, size_t height,
                         unsigned element) {
    API(cuMemAllocPitch,
        ALLOCATE(out, height * (*pitch = round_up(width, PITCH_GRAIN)), .kind = KIND(DEVICE)), out,
        pitch, width, height, element);
}

CUresult cuMemAllocManaged(CUdeviceptr *out, size_t bytes, unsigned flags) {
    API(cuMemAllocManaged, ALLOCATE(out, bytes, .kind = KIND(MANAGED)), out, bytes, flags);
}

CUresult cuMemHostAlloc(void **out, size_t bytes, unsigned flags) {
    API(cuMemHostAlloc, ALLOCATE(out, bytes, .kind = KIND(PINNED)), out, bytes, flags);
}

CUresult cuMemHostRegister(void *address, size_t bytes, unsigned flags) {
    API(cuMemHostRegister,
        ALLOCATE(NULL, bytes, .kind = KIND(PINNED), .address = (CUdeviceptr)address,
                 .borrowed = true),
        address, bytes, flags);
}

/* A graph's block is real from its capture on, and outlives the graph's frees. */
static CUresult allocate_async(CUdeviceptr *out, size_t bytes, CUstream stream) {
    bool is_node = stream_resolve(stream)->capture;
    CUresult result = ALLOCATE(out, bytes, .kind = KIND(DEVICE), .pooled = !is_node);
    if (result || !is_node)
        return result;
    return stream_submit(stream, (struct work){WORK_ALLOC, .data = *out, .bytes = bytes});
}

CUresult cuMemAllocAsync(CUdeviceptr *out, size_t bytes, CUstream stream) {
    API(cuMemAllocAsync, allocate_async(out, bytes, stream), out, bytes, stream);
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *out, size_t bytes,
                     const CUmemAllocationProp *properties, unsigned long long flags) {
    API(cuMemCreate, ALLOCATE(out, bytes, .kind = KIND(DEVICE)), out, bytes, properties, flags);
}

/* Nothing is really mapped. */
CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
    API(cuMemMap, CUDA_SUCCESS, address, bytes, offset, handle, flags);
}

CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
    API(cuMemUnmap, CUDA_SUCCESS, address, bytes);
}

/* Of single-channel floats. */
CUresult cuArrayCreate(CUarray *out, const CUDA_ARRAY_DESCRIPTOR *shape) {
    API(cuArrayCreate,
        ALLOCATE(out, shape->Width * shape->Height * sizeof(float), .kind = KIND(ARRAY)), out,
        shape);
}

/* Another process's memory, which replay cannot restore. */
CUresult cuIpcOpenMemHandle(CUdeviceptr *out, CUipcMemHandle handle, unsigned flags) {
    API(cuIpcOpenMemHandle, ALLOCATE(out, 4096, .kind = KIND(UNKNOWN)), out, handle, flags);
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
    API(cuIpcCloseMemHandle, release(address), address);
}

CUresult cuMemFree(CUdeviceptr address) {
    API(cuMemFree, release(address), address);
}

CUresult cuMemFreeHost(void *address) {
    API(cuMemFreeHost, release((CUdeviceptr)address), address);
}

CUresult cuMemHostUnregister(void *address) {
    API(cuMemHostUnregister, release((CUdeviceptr)address), address);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
    API(cuMemFreeAsync,
        stream_resolve(stream)->capture
            ? stream_submit(stream, (struct work){WORK_FREE, .data = address})
            : release(address),
        address, stream);
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
    API(cuMemRelease, release(handle), handle);
}

CUresult cuArrayDestroy(CUarray array) {
    API(cuArrayDestroy, release((CUdeviceptr)array), array);
}

/* A pool's handle is its device's context. */
CUresult cuDeviceGetMemPool(CUmemoryPool *pool, CUdevice device) {
    API(cuDeviceGetMemPool, ANSWER(pool, (CUmemoryPool)device_context(device)), pool, device);
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value) {
    require(attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, "unknown pool attribute");
    API(cuMemPoolGetAttribute, ANSWER((cuuint64_t *)value, ((CUcontext)pool)->pool_reserved), pool,
        attribute, value);
}

static CUresult describe_pointer(void *out, CUpointer_attribute attribute, CUdeviceptr address) {
    HOLD(&device_lock);
    struct block *block = block_at(address);
    if (!block)
        return CUDA_ERROR_INVALID_VALUE;
    if (attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
        return ANSWER((CUmemorytype *)out,
                      block->kind == KIND(PINNED) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    if (attribute == CU_POINTER_ATTRIBUTE_IS_MANAGED)
        return ANSWER((unsigned *)out, block->kind == KIND(MANAGED));
    require(attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, "unknown pointer attribute");
    return ANSWER((int *)out, block->context->device);
}

CUresult cuPointerGetAttribute(void *out, CUpointer_attribute attribute, CUdeviceptr address) {
    API(cuPointerGetAttribute, describe_pointer(out, attribute, address), out, attribute, address);
}
