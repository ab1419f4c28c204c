#include "inject/memory.h"

#include "inject/activity.h"
#include "inject/array_size.h"
#include "inject/blocks.h"
#include "inject/contexts.h"
#include "inject/pools.h"
#include "inject/spool.h"
#include "inject/thread.h"

#define PARAMS(function) const function##_params *params = call->params

/* Only these two results mean that the parameters were valid. */
static bool was_tried(const struct call *call) {
    return call->result == CUDA_SUCCESS || call->result == CUDA_ERROR_OUT_OF_MEMORY;
}

/* `address` is where the call put its pointer or handle. */
static void add_on(int device, const struct call *call, enum memory_kind kind, const void *address,
                   uint64_t bytes) {
    if (!was_tried(call))
        return;
    struct record_alloc record = {.origin = call->thread->origin,
                                  .bytes = bytes,
                                  .time_ns = call->end_ns,
                                  .device = device,
                                  .kind = kind,
                                  .failed = call->result != CUDA_SUCCESS};
    if (record.failed) {
        spool_put(RECORD_ALLOC, &record, sizeof record, NULL, 0);
        return;
    }
    memcpy(&record.address, address, sizeof record.address);
    if (record.address)
        blocks_add(&record, call->context);
}

static void add(const struct call *call, enum memory_kind kind, const void *address,
                uint64_t bytes) {
    add_on(contexts_device(call->context), call, kind, address, bytes);
}

void memory_alloc_device(const struct call *call) {
    PARAMS(cuMemAlloc_v2);
    add(call, MEMORY_DEVICE, params->dptr, params->bytesize);
}

void memory_alloc_pitched(const struct call *call) {
    PARAMS(cuMemAllocPitch_v2);
    size_t pitch = call->result == CUDA_SUCCESS ? *params->pPitch : params->WidthInBytes;
    add(call, MEMORY_DEVICE, params->dptr, pitch * params->Height);
}

void memory_alloc_managed(const struct call *call) {
    PARAMS(cuMemAllocManaged);
    activity_expect_unified();
    add(call, MEMORY_MANAGED, params->dptr, params->bytesize);
}

/* cuMemHostAlloc's parameters begin the same way. */
void memory_alloc_pinned(const struct call *call) {
    PARAMS(cuMemAllocHost_v2);
    add_on(-1, call, MEMORY_PINNED, params->pp, params->bytesize);
}

void memory_register(const struct call *call) {
    PARAMS(cuMemHostRegister_v2);
    add_on(-1, call, MEMORY_REGISTERED, &params->p, params->bytesize);
}

/* Under capture the call only adds a node to a graph. */
static bool is_captured(const struct call *call, CUstream stream) {
    return contexts_stream_is_capturing(explicit_stream(stream, call->per_thread_default));
}

static void add_pooled(const struct call *call, CUstream stream, CUmemoryPool pool,
                       const CUdeviceptr *address, uint64_t bytes) {
    if (!was_tried(call) || is_captured(call, stream))
        return;
    int device = contexts_device(call->context);
    CUmemorytype type = CU_MEMORYTYPE_DEVICE;
    unsigned is_managed = false;
    if (call->result == CUDA_SUCCESS) {
        driver.cuPointerGetAttribute(&device, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, *address);
        driver.cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, *address);
        driver.cuPointerGetAttribute(&is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, *address);
    }
    if (is_managed) {
        activity_expect_unified();
        add(call, MEMORY_MANAGED, address, bytes);
        return;
    }
    device = type == CU_MEMORYTYPE_HOST ? -1 : device;
    if (pool || driver.cuDeviceGetMemPool(&pool, device) == CUDA_SUCCESS)
        pools_add(pool, device);
    pools_update(call->end_ns);
    add_on(device, call, MEMORY_POOLED, address, bytes);
}

void memory_alloc_async(const struct call *call) {
    PARAMS(cuMemAllocAsync);
    add_pooled(call, params->hStream, NULL, params->dptr, params->bytesize);
}

void memory_alloc_from_pool(const struct call *call) {
    PARAMS(cuMemAllocFromPoolAsync);
    add_pooled(call, params->hStream, params->pool, params->dptr, params->bytesize);
}

void memory_alloc_array(const struct call *call) {
    PARAMS(cuArrayCreate_v2);
    if (!was_tried(call))
        return;
    const CUDA_ARRAY_DESCRIPTOR *flat = params->pAllocateArray;
    CUDA_ARRAY3D_DESCRIPTOR array = {flat->Width, flat->Height, 0, flat->Format, flat->NumChannels};
    add(call, MEMORY_ARRAY, params->pHandle, array_size(&array, 1));
}

void memory_alloc_array_3d(const struct call *call) {
    PARAMS(cuArray3DCreate_v2);
    if (was_tried(call))
        add(call, MEMORY_ARRAY, params->pHandle, array_size(params->pAllocateArray, 1));
}

void memory_alloc_mipmapped(const struct call *call) {
    PARAMS(cuMipmappedArrayCreate);
    if (was_tried(call))
        add(call, MEMORY_ARRAY, params->pHandle,
            array_size(params->pMipmappedArrayDesc, params->numMipmapLevels));
}

void memory_create(const struct call *call) {
    PARAMS(cuMemCreate);
    if (!was_tried(call))
        return;
    CUmemLocation location = params->prop->location;
    add_on(location.type == CU_MEM_LOCATION_TYPE_DEVICE ? location.id : -1, call, MEMORY_VIRTUAL,
           params->handle, params->size);
}

void memory_retain(const struct call *call) {
    PARAMS(cuMemRetainAllocationHandle);
    if (call->result == CUDA_SUCCESS)
        blocks_retain(*params->handle);
}

void memory_map(const struct call *call) {
    PARAMS(cuMemMap);
    if (call->result == CUDA_SUCCESS)
        blocks_map(params->handle, params->ptr, params->size);
}

void memory_unmap(const struct call *call) {
    PARAMS(cuMemUnmap);
    if (call->result == CUDA_SUCCESS)
        blocks_unmap(params->ptr, params->size, call->thread->origin, call->end_ns);
}

/* Every function that frees takes the pointer or handle first. */
static void look_up(const struct call *call, bool is_handle) {
    struct thread *thread = call->thread;
    thread->freeing.is_handle = is_handle;
    memcpy(&thread->freeing.address, call->params, sizeof thread->freeing.address);
    thread->freeing_serial = blocks_serial(thread->freeing);
}

void memory_free_enter(const struct call *call) {
    look_up(call, false);
}

void memory_free_async_enter(const struct call *call) {
    PARAMS(cuMemFreeAsync);
    look_up(call, false);
    if (is_captured(call, params->hStream))
        call->thread->freeing_serial = 0;
}

void memory_release_enter(const struct call *call) {
    look_up(call, true);
}

void memory_free_exit(const struct call *call) {
    const struct thread *thread = call->thread;
    if (call->result == CUDA_SUCCESS)
        blocks_release(thread->freeing, thread->freeing_serial, thread->origin, call->end_ns);
}

void memory_pools_changed(const struct call *call) {
    pools_update(call->end_ns);
}

void memory_pool_destroy(const struct call *call) {
    PARAMS(cuMemPoolDestroy);
    pools_remove(params->pool);
}
