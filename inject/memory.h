/* Hooks for the driver's allocators. They keep the live blocks, and write their records. */
#pragma once

#include "inject/api.h"

void memory_alloc_device(const struct call *call);
void memory_alloc_pitched(const struct call *call);
void memory_alloc_managed(const struct call *call);
void memory_alloc_pinned(const struct call *call);
void memory_register(const struct call *call);
void memory_alloc_async(const struct call *call);
void memory_alloc_from_pool(const struct call *call);
void memory_alloc_array(const struct call *call);
void memory_alloc_array_3d(const struct call *call);
void memory_alloc_mipmapped(const struct call *call);

/* Virtual memory lives until its handle is released and all its mappings are gone. */
void memory_create(const struct call *call);
void memory_retain(const struct call *call);
void memory_map(const struct call *call);
void memory_unmap(const struct call *call);

/* The block is looked up at entry: by the exit, another thread may have its address. */
void memory_free_enter(const struct call *call);
void memory_free_async_enter(const struct call *call);
void memory_release_enter(const struct call *call);
void memory_free_exit(const struct call *call);

/* After any call that can change what the stream-ordered pools reserve. */
void memory_pools_changed(const struct call *call);
void memory_pool_destroy(const struct call *call);
