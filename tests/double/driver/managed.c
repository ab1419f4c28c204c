/* The movement of managed memory. One fault moves a whole allocation. */
#include "tests/double/driver/driver.h"

#define COUNTER(name) CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_##name
#define CAUSE(name) CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_##name
#define REPORT(kind, ...)                                                                   \
    (tool ? tool->unified(                                                                  \
                &(CUpti_ActivityUnifiedMemoryCounter2){.counterKind = (kind), __VA_ARGS__}) \
          : (void)0)

enum { THRASHING_MOVE = 5 };

/* NULL unless it is managed memory that lies on the other side. */
static struct block *to_move(CUdeviceptr address, bool to_device) {
    struct block *block = block_at(address);
    return block && block->kind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED &&
                   block->on_device != to_device
               ? block
               : NULL;
}

static void move(struct block *block, uint32_t cause, int64_t time_ns) {
    uint32_t device = (uint32_t)block->context->device;
    bool to_device = block->on_device = !block->on_device;
    REPORT(to_device ? COUNTER(BYTES_TRANSFER_HTOD) : COUNTER(BYTES_TRANSFER_DTOH),
           .value = block->bytes, .start = time_ns + 20, .end = time_ns + 90,
           .address = block->address, .srcId = to_device ? UINT32_MAX : device,
           .dstId = to_device ? device : UINT32_MAX, .flags = cause);
    if (++block->moves != THRASHING_MOVE)
        return;
    /* A thrashing record has no end, and a mask of devices. */
    REPORT(COUNTER(THRASHING), .value = block->bytes, .start = time_ns + 30,
           .address = block->address, .srcId = 1U << device);
    REPORT(COUNTER(THROTTLING), .start = time_ns + 40, .end = time_ns + 80,
           .address = block->address, .srcId = device);
}

void fault_in(const struct work *work) {
    struct block *block = work->kind == WORK_KERNEL ? to_move(work->data, true) : NULL;
    if (!block)
        return;
    REPORT(COUNTER(GPU_PAGE_FAULT), .value = 3, .start = work->start_ns + 10,
           .end = work->start_ns + 100, .address = work->data, .srcId = work->context->device,
           .flags = CUPTI_ACTIVITY_UNIFIED_MEMORY_ACCESS_TYPE_WRITE);
    move(block, CAUSE(COHERENCE), work->start_ns);
}

/* The value of a CPU fault is a program counter. */
void double_touch(CUdeviceptr address) {
    HOLD(&device_lock);
    struct block *block = to_move(address, false);
    if (!block)
        return;
    int64_t now_ns = clock_now_ns();
    REPORT(COUNTER(CPU_PAGE_FAULT_COUNT), .value = (uintptr_t)__builtin_return_address(0) - 1,
           .start = now_ns, .address = address);
    move(block, CAUSE(COHERENCE), now_ns);
}

static CUresult prefetch(CUdeviceptr address, CUmemLocation place) {
    HOLD(&device_lock);
    struct block *block = to_move(address, place.type == CU_MEM_LOCATION_TYPE_DEVICE);
    if (block)
        move(block, CAUSE(USER), clock_now_ns());
    return CUDA_SUCCESS;
}

CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, size_t bytes, CUmemLocation place,
                               unsigned flags, CUstream stream) {
    API(cuMemPrefetchAsync_v2, prefetch(address, place), address, bytes, place, flags, stream);
}
