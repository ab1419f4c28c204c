/* Recognises a stack without unwinding it.
 *
 * A trail says where on the stack each return address lies. A frame's size follows from the address
 * that returns into it, so if a call starts at the same depth and finds the same addresses in the
 * same places, unwinding would give the same stack. Checking reads only memory that is in cache. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Finds the offsets from `base` of return addresses that the calling thread has on its stack now,
 * innermost first. It is slow, and fails where the unwind tables do. */
bool trail_find(const char *base, void *const *addresses, size_t count, uint32_t *offsets);

/* Like `backtrace`. It is slow, since it caches nothing. */
int trail_unwind(void **addresses, int capacity);

/* It stops at the first difference, so it reads only frames that exist. */
__attribute__((no_sanitize("address"))) static inline bool
trail_matches(const char *base, void *const *addresses, size_t count, const uint32_t *offsets) {
    for (size_t i = 0; i < count; i++)
        if (*(void *const *)(base + offsets[i]) != addresses[i])
            return false;
    return true;
}
