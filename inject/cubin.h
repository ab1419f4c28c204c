/* What a module's cubin says about effects that replay would repeat, and waits that it would never
 * end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "inject/polling.h"

/* Whether it has a `__managed__` variable, which no allocation call shows. */
bool cubin_has_managed_variable(const void *cubin, size_t size);

/* Calls `found` with each function that may call printf. Returns false if some do, but the cubin
 * does not say which. */
bool cubin_find_printers(const void *cubin, size_t size, void (*found)(const char *name));

/* Calls `found` with each kernel that can wait for other work. */
void cubin_find_pollers(const void *cubin, size_t size,
                        void (*found)(const char *name, enum polling polling));
