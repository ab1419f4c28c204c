/* The live allocations. Adding and dropping them writes their records. Thread-safe. */
#pragma once

#include <stdbool.h>

#include "common/record.h"
#include "gpu/driver.h"

/* Handles and addresses are separate spaces. No padding. */
struct block_name {
    uint64_t address;
    uint64_t is_handle;
};

void blocks_add(const struct record_alloc *record, CUcontext context);

/* A number that tells this block from later ones of its name; 0 if there is none. */
uint64_t blocks_serial(struct block_name name);
/* Drops one reference, and the block with its last. */
void blocks_release(struct block_name name, uint64_t serial, uint32_t origin, int64_t time_ns);

/* References to virtual memory, beyond the one that it is created with. */
void blocks_retain(uint64_t handle);
void blocks_map(uint64_t handle, uint64_t address, uint64_t bytes);
void blocks_unmap(uint64_t address, uint64_t bytes, uint32_t origin, int64_t time_ns);

/* Drops all that dies with the context. */
void blocks_context_destroyed(CUcontext context);

/* Whether memory that both the host and a device can reach is live. */
bool blocks_any_shared_with_host(void);
