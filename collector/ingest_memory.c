/* Allocations, pools and unified-memory events. A block's row is written once it is freed. */
#include "collector/ingest_state.h"
#include "collector/managed_blocks.h"

/* A fault gives the address of its page, which may begin before a small allocation does. */
enum { PAGE_BYTES = 4096 };

struct block_key {
    uint64_t address, kind;
};

struct block {
    int64_t id, device, bytes, alloc_ns, origin;
};

struct memory {
    struct map live; /* From a block_key to a block. */
    struct managed_blocks *managed;
};

struct memory *memory_create(void) {
    struct memory *memory = NEW(struct memory, 1);
    memory->managed = managed_blocks_create();
    return memory;
}

static void write_block(struct spool *spool, const struct block *block, int64_t free_ns,
                        int64_t free_origin) {
    const struct block_key *key = map_key(block);
    ROWS_ADD(spool->ingest->rows.memory_blocks, block->id, cell_text(memory_kind_words[key->kind]),
             spool->process_id, block->device, key->address, block->bytes, block->alloc_ns, free_ns,
             block->origin, free_origin);
}

static int64_t instant(struct spool *spool, int64_t time_ns) {
    return spool_interval(spool, time_ns, time_ns).start_ns;
}

void read_alloc(struct spool *spool, const void *record) {
    const struct record_alloc *alloc = record;
    int64_t time_ns = instant(spool, alloc->time_ns);
    if (alloc->kind >= MEMORY_KIND_COUNT || time_ns == CELL_NULL) {
        spool_reject(spool);
        return;
    }
    int64_t device = spool_device(spool, alloc->device);
    int64_t origin = cell_nonzero(spool_lookup(spool, ID_ORIGIN, alloc->origin));
    if (alloc->failed) {
        ROWS_ADD(spool->ingest->rows.failed_allocations, cell_text(memory_kind_words[alloc->kind]),
                 spool->process_id, device, alloc->bytes, time_ns, origin);
        return;
    }
    struct block_key key = {alloc->address, alloc->kind};
    struct block *block = map_intern(&spool->memory->live, &key, sizeof key, sizeof *block, NULL);
    /* The address is in use again, so the last block there was freed unseen, as by a graph. */
    if (block->id)
        write_block(spool, block, time_ns, CELL_NULL);
    *block = (struct block){++spool->ingest->last_block, device, alloc->bytes, time_ns, origin};
    if (alloc->kind == MEMORY_MANAGED)
        managed_blocks_add(
            spool->memory->managed,
            &(struct managed_block){block->id, alloc->address, alloc->bytes, time_ns});
}

void read_free(struct spool *spool, const void *record) {
    const struct record_free *release = record;
    int64_t time_ns = instant(spool, release->time_ns);
    if (time_ns == CELL_NULL) {
        spool_reject(spool);
        return;
    }
    struct block_key key = {release->address, release->kind};
    struct block *block = map_find(&spool->memory->live, &key, sizeof key);
    if (!block)
        return;
    write_block(spool, block, time_ns,
                cell_nonzero(spool_lookup(spool, ID_ORIGIN, release->origin)));
    map_remove(&spool->memory->live, block);
    if (release->kind == MEMORY_MANAGED)
        managed_blocks_free(spool->memory->managed, release->address, time_ns);
}

void read_pool(struct spool *spool, const void *record) {
    const struct record_pool *pool = record;
    ROWS_ADD(spool->ingest->rows.pool_sizes, spool->process_id, spool_device(spool, pool->device),
             pool->pool, instant(spool, pool->time_ns), pool->reserved_bytes);
}

void read_unified(struct spool *spool, const void *record) {
    const struct record_unified *event = record;
    if (event->event >= UNIFIED_EVENT_COUNT || event->direction >= DIRECTION_COUNT ||
        event->cause >= MIGRATION_CAUSE_COUNT) {
        spool_reject(spool);
        return;
    }
    /* An event of no length may come without an end. */
    struct interval time = spool_interval(spool, event->start_ns, event->end_ns ?: event->start_ns);
    uint64_t bytes = event->event == UNIFIED_MIGRATION ? event->value : PAGE_BYTES;
    int64_t block =
        time.start_ns == CELL_NULL
            ? 0
            : managed_blocks_find(spool->memory->managed, event->address, bytes, time.start_ns);
    ROWS_ADD(spool->ingest->rows.unified_events, cell_text(unified_event_words[event->event]),
             spool->process_id, spool_device(spool, event->device), time.start_ns, time.duration_ns,
             event->address, event->value, cell_text(direction_words[event->direction]),
             cell_text(migration_cause_words[event->cause]),
             event->event == UNIFIED_GPU_FAULT ? event->is_write != 0 : CELL_NULL,
             cell_nonzero(spool_lookup(spool, ID_STACK, event->stack)), cell_nonzero(block));
}

void memory_finish(struct spool *spool) {
    MAP_FOREACH (struct block, block, &spool->memory->live)
        write_block(spool, block, CELL_NULL, CELL_NULL);
    map_clear(&spool->memory->live);
    managed_blocks_destroy(spool->memory->managed);
    free(spool->memory);
}
