/* Recognises a stack without unwinding it.
 *
 * A trail says where on the stack each return address lies. A frame's size follows from the address
 * that returns into it, so if a call starts at the same depth and finds the same addresses in the
 * same places, unwinding would give the same stack. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "inject/hot.h"

enum { TRAIL_WORD_BITS = 16, TRAIL_MOST_STEPS_PER_FRAME = 2 };

/* A step has an address, and below it the words from the last address up to this one. For a frame
 * that is too large for that, one with 0 words comes first, with the rest in place of an address.
 */
struct trail {
    size_t count;
    uint64_t steps[];
};

/* Finds the trail from `base` of return addresses that the calling thread has on its stack now,
 * innermost first. It is slow, and fails where the unwind tables do. */
bool trail_find(const char *base, void *const *addresses, size_t count, struct trail *trail);

/* Like `backtrace`. It is slow, since it caches nothing. */
int trail_unwind(void **addresses, int capacity);

/* It stops at the first difference, so it reads only frames that exist. */
__attribute__((no_sanitize("address"))) static inline bool
trail_matches(const char *base, const struct trail *trail) {
    const uintptr_t *slot = (const uintptr_t *)base;
    for (const uint64_t *step = trail->steps; step < trail->steps + trail->count; step++) {
        uint16_t words = (uint16_t)*step;
        slot += words;
        if (UNLIKELY(!words))
            slot += *step >> TRAIL_WORD_BITS;
        else if (UNLIKELY(*slot != *step >> TRAIL_WORD_BITS))
            return false;
    }
    return true;
}
