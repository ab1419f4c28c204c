/* Watches how much each stream-ordered pool reserves. Thread-safe. */
#pragma once

#include <stdint.h>

#include "gpu/driver.h"

void pools_add(CUmemoryPool pool, int device);
/* The pool that all of a device's graphs allocate from. */
void pools_add_graphs(int device);
/* Call before the pool is destroyed. */
void pools_remove(CUmemoryPool pool);
/* Writes a record for each pool whose size has changed. */
void pools_update(int64_t time_ns);
