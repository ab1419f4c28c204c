#include "collector/managed_blocks.h"

#include <search.h>
#include <stdbool.h>
#include <sys/param.h>

#include "common/vec.h"

enum {
    FREED_KEPT = 1 << 17,
    FREED_NEARBY = 64, /* How many frees before an event may still be its block's. */
};

struct managed_blocks {
    void *live;                      /* A search tree of blocks, which never overlap. */
    VEC(struct managed_block) freed; /* In the order of `free_ns`. */
    struct managed_block recent;     /* The freed block that was last found. */
};

static bool lies_below(const struct managed_block *a, const struct managed_block *b) {
    return a->address < b->address && b->address - a->address >= a->bytes;
}

/* Blocks that overlap are equal. */
static int compare_extents(const void *a, const void *b) {
    return lies_below(b, a) - lies_below(a, b);
}

struct managed_blocks *managed_blocks_create(void) {
    return NEW(struct managed_blocks, 1);
}

void managed_blocks_destroy(struct managed_blocks *blocks) {
    if (!blocks)
        return;
    tdestroy(blocks->live, free);
    VEC_FREE(&blocks->freed);
    free(blocks);
}

static struct managed_block *find_live(const struct managed_blocks *blocks,
                                       const struct managed_block *extent) {
    struct managed_block **node = tfind(extent, &blocks->live, compare_extents);
    return node ? *node : NULL;
}

static void retire(struct managed_blocks *blocks, struct managed_block *block, int64_t time_ns) {
    if (blocks->freed.count == 2 * FREED_KEPT) {
        memcpy(blocks->freed.items, blocks->freed.items + FREED_KEPT, FREED_KEPT * sizeof *block);
        blocks->freed.count = FREED_KEPT;
    }
    size_t count = blocks->freed.count;
    block->free_ns = count ? MAX(time_ns, blocks->freed.items[count - 1].free_ns) : time_ns;
    *VEC_ADD(&blocks->freed) = *block;
    tdelete(block, &blocks->live, compare_extents);
    free(block);
}

void managed_blocks_add(struct managed_blocks *blocks, const struct managed_block *block) {
    for (struct managed_block *stale; (stale = find_live(blocks, block));)
        retire(blocks, stale, block->alloc_ns);
    struct managed_block *copy = NEW(struct managed_block, 1);
    *copy = *block;
    must(tsearch(copy, &blocks->live, compare_extents));
}

void managed_blocks_free(struct managed_blocks *blocks, uint64_t address, int64_t time_ns) {
    struct managed_block *block =
        find_live(blocks, &(struct managed_block){.address = address, .bytes = 1});
    if (block)
        retire(blocks, block, time_ns);
}

static size_t first_freed_since(const struct managed_blocks *blocks, int64_t time_ns) {
    size_t first = 0;
    for (size_t last = blocks->freed.count; first < last;) {
        size_t middle = (first + last) / 2;
        if (blocks->freed.items[middle].free_ns < time_ns)
            first = middle + 1;
        else
            last = middle;
    }
    return first;
}

static bool held(const struct managed_block *block, const struct managed_block *extent,
                 int64_t time_ns) {
    return block->id && block->alloc_ns <= time_ns && time_ns <= block->free_ns &&
           compare_extents(block, extent) == 0;
}

static int64_t find_holder(struct managed_blocks *blocks, const struct managed_block *extent,
                           int64_t time_ns) {
    const struct managed_block *live = find_live(blocks, extent);
    if (live && live->alloc_ns <= time_ns)
        return live->id;
    if (held(&blocks->recent, extent, time_ns))
        return blocks->recent.id;
    for (size_t i = first_freed_since(blocks, time_ns); i < blocks->freed.count; i++) {
        if (held(&blocks->freed.items[i], extent, time_ns)) {
            blocks->recent = blocks->freed.items[i];
            return blocks->recent.id;
        }
    }
    return 0;
}

/* A free waits for running kernels, whose faults can be stamped after it, and the driver's clock
 * differs a little from the host's. So an event just outside a block's life is that block's. */
static int64_t find_nearest(const struct managed_blocks *blocks, const struct managed_block *extent,
                            int64_t time_ns) {
    const struct managed_block *next = find_live(blocks, extent);
    size_t last = first_freed_since(blocks, time_ns);
    for (size_t i = last; i > 0 && last - i < FREED_NEARBY; i--) {
        const struct managed_block *block = &blocks->freed.items[i - 1];
        if (compare_extents(block, extent) == 0)
            return next && next->alloc_ns - time_ns < time_ns - block->free_ns ? next->id
                                                                               : block->id;
    }
    return next ? next->id : 0;
}

int64_t managed_blocks_find(struct managed_blocks *blocks, uint64_t address, uint64_t bytes,
                            int64_t time_ns) {
    struct managed_block first_byte = {.address = address, .bytes = 1};
    struct managed_block extent = {.address = address, .bytes = bytes};
    return find_holder(blocks, &first_byte, time_ns)
               ?: find_holder(blocks, &extent, time_ns) ?: find_nearest(blocks, &extent, time_ns);
}
