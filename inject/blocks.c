#include "inject/blocks.h"

#include <stdatomic.h>

#include "common/clock.h"
#include "inject/lock.h"
#include "inject/spool.h"
#include "inject/table.h"

struct block {
    uint64_t serial;
    CUcontext context; /* NULL if it outlives its context. */
    enum memory_kind kind;
    uint32_t references;
    bool shared_with_host;
};

struct mapping {
    uint64_t handle, bytes;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table blocks, mappings;
static uint64_t last_serial;
static _Atomic size_t shared_with_host;

static struct block *find(struct block_name name) {
    return table_find(&blocks, &name, sizeof name);
}

static void drop(struct block *block, uint32_t origin, int64_t time_ns) {
    const struct block_name *name = table_key(block);
    SPOOL_PUT(RECORD_FREE, record_free, .origin = origin, .address = name->address,
              .time_ns = time_ns, .kind = block->kind);
    shared_with_host -= block->shared_with_host;
    table_remove(&blocks, block);
}

void blocks_add(const struct record_alloc *record, CUcontext context) {
    struct block_name name = {record->address,
                              record->kind == MEMORY_ARRAY || record->kind == MEMORY_VIRTUAL};
    LOCK(&lock);
    /* Another thread has freed it, and has yet to leave that call. */
    struct block *block = find(name);
    if (block)
        drop(block, 0, record->time_ns);
    if (!(block = table_add(&blocks, &name, sizeof name, sizeof *block))) {
        spool_loss(LOSS_DROPPED, 1);
        return;
    }
    bool outlives = record->kind == MEMORY_VIRTUAL || record->kind == MEMORY_POOLED;
    *block = (struct block){++last_serial, outlives ? NULL : context, record->kind, 1,
                            record->device < 0 || record->kind == MEMORY_MANAGED};
    shared_with_host += block->shared_with_host;
    spool_put(RECORD_ALLOC, record, sizeof *record, NULL, 0);
}

uint64_t blocks_serial(struct block_name name) {
    LOCK(&lock);
    const struct block *block = find(name);
    return block ? block->serial : 0;
}

static void release(struct block *block, uint32_t origin, int64_t time_ns) {
    if (block && --block->references == 0)
        drop(block, origin, time_ns);
}

void blocks_release(struct block_name name, uint64_t serial, uint32_t origin, int64_t time_ns) {
    LOCK(&lock);
    struct block *block = find(name);
    if (block && block->serial == serial)
        release(block, origin, time_ns);
}

static struct block *find_virtual(uint64_t handle) {
    return find((struct block_name){handle, true});
}

void blocks_retain(uint64_t handle) {
    LOCK(&lock);
    struct block *block = find_virtual(handle);
    if (block)
        block->references++;
}

/* Imported memory has no block, but its mapping is kept so that an unmap can step over it. */
void blocks_map(uint64_t handle, uint64_t address, uint64_t bytes) {
    blocks_retain(handle);
    LOCK(&lock);
    struct mapping *mapping =
        table_find(&mappings, &address, sizeof address)
            ?: table_add(&mappings, &address, sizeof address, sizeof *mapping);
    if (mapping)
        *mapping = (struct mapping){handle, bytes};
}

void blocks_unmap(uint64_t address, uint64_t bytes, uint32_t origin, int64_t time_ns) {
    LOCK(&lock);
    struct mapping *mapping;
    for (uint64_t at = address;
         at < address + bytes && (mapping = table_find(&mappings, &at, sizeof at));) {
        release(find_virtual(mapping->handle), origin, time_ns);
        at += mapping->bytes;
        table_remove(&mappings, mapping);
    }
}

void blocks_context_destroyed(CUcontext context) {
    int64_t now_ns = clock_now_ns();
    LOCK(&lock);
    for (struct block *block = table_first(&blocks), *next; block; block = next) {
        next = table_next(block);
        if (block->context == context)
            drop(block, 0, now_ns);
    }
}

bool blocks_any_shared_with_host(void) {
    return shared_with_host > 0;
}
