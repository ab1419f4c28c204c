/* Finds the managed allocation of one process that held an address at a time. */
#pragma once

#include <stdint.h>

struct managed_block {
    int64_t id;
    uint64_t address, bytes;
    int64_t alloc_ns, free_ns;
};

struct managed_blocks;

struct managed_blocks *managed_blocks_create(void);
void managed_blocks_destroy(struct managed_blocks *blocks);

/* Call these in the order of time. `free_ns` is ignored. */
void managed_blocks_add(struct managed_blocks *blocks, const struct managed_block *block);
void managed_blocks_free(struct managed_blocks *blocks, uint64_t address, int64_t time_ns);

/* The id of a block that held one of these bytes, the first if possible, or 0. The last 131,072
 * blocks to be freed are still found. */
int64_t managed_blocks_find(struct managed_blocks *blocks, uint64_t address, uint64_t bytes,
                            int64_t time_ns);
