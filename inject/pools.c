#include "inject/pools.h"

#include <stdatomic.h>

#include "common/clock.h"
#include "inject/contexts.h"
#include "inject/lock.h"
#include "inject/spool.h"

enum { MAX_POOLS = 256 };

static struct pool {
    _Atomic(CUmemoryPool) handle;
    int device;
    _Atomic uint64_t reserved_bytes;
} pools[MAX_POOLS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic size_t pool_count; /* Slots that have ever been used. */
static atomic_int readers;

static struct pool *find(CUmemoryPool handle) {
    for (size_t i = 0; i < pool_count; i++)
        if (pools[i].handle == handle)
            return &pools[i];
    return NULL;
}

void pools_add(CUmemoryPool handle, int device) {
    LOCK(&lock);
    if (find(handle))
        return;
    struct pool *pool = find(NULL) ?: pool_count < MAX_POOLS ? &pools[pool_count++] : NULL;
    if (!pool) {
        spool_loss(LOSS_DROPPED, 1);
        return;
    }
    pool->device = device;
    pool->handle = handle;
}

/* That pool has no handle, so an address of ours stands for one. */
static CUmemoryPool graph_pool(int device) {
    static char marks[DRIVER_MAX_DEVICES];
    return (CUmemoryPool)&marks[(unsigned)device % DRIVER_MAX_DEVICES];
}

void pools_add_graphs(int device) {
    pools_add(graph_pool(device), device);
}

static CUresult ask_size(CUmemoryPool handle, int device, cuuint64_t *bytes) {
    if (handle == graph_pool(device))
        return driver.cuDeviceGetGraphMemAttribute(device, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT,
                                                   bytes);
    return driver.cuMemPoolGetAttribute(handle, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, bytes);
}

static void set_size(struct pool *pool, CUmemoryPool handle, uint64_t bytes, int64_t time_ns) {
    if (atomic_exchange(&pool->reserved_bytes, bytes) != bytes)
        SPOOL_PUT(RECORD_POOL, record_pool, .device = pool->device, .pool = (uintptr_t)handle,
                  .reserved_bytes = bytes, .time_ns = time_ns);
}

void pools_remove(CUmemoryPool handle) {
    struct pool *pool = handle ? find(handle) : NULL;
    if (!pool)
        return;
    pool->handle = NULL;
    /* Another thread may be asking the driver about it. */
    for (int64_t deadline_ns = clock_now_ns() + NS_PER_S; readers && clock_now_ns() < deadline_ns;)
        usleep(10);
    set_size(pool, handle, 0, clock_now_ns());
}

void pools_update(int64_t time_ns) {
    if (!pool_count || contexts_any_capture())
        return;
    readers++;
    for (size_t i = 0; i < pool_count; i++) {
        CUmemoryPool handle = pools[i].handle;
        cuuint64_t bytes;
        if (handle && ask_size(handle, pools[i].device, &bytes) == CUDA_SUCCESS)
            set_size(&pools[i], handle, bytes, time_ns);
    }
    readers--;
}
