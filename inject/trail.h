/* Recognises a stack without unwinding it.
 *
 * A trail says where on the stack each return address lies. A frame's size follows from the address
 * that returns into it, so if a call starts at the same depth and finds the same addresses in the
 * same places, unwinding would give the same stack. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TRAIL_LOW_BITS = 12, TRAIL_LOW_MASK = (1 << TRAIL_LOW_BITS) - 1 };

struct trail {
    uint64_t sum; /* Of all the addresses, for the bits that their steps leave out. */
    uint32_t count;
    /* The words from the last address up to this one, and below that its lowest bits. */
    uint32_t steps[];
};

/* Finds the trail from `base` of return addresses that the calling thread has on its stack now,
 * innermost first. It is slow, and fails where the unwind tables do or a frame has 8 MiB. */
bool trail_find(const char *base, void *const *addresses, size_t count, struct trail *trail);

/* Like `backtrace`. It is slow, since it caches nothing. */
int trail_unwind(void **addresses, int capacity);

static inline uint64_t trail_sum(uint64_t sum, uintptr_t address) {
    return (sum << 7 | sum >> 57) + address;
}

/* It stops at the first address that differs in its lowest bits, since the frames beyond that one
 * need not exist. */
__attribute__((no_sanitize("address"))) static inline bool
trail_matches(const char *base, const struct trail *trail) {
    const uintptr_t *slot = (const uintptr_t *)base;
    uint64_t sum = 0;
    for (const uint32_t *step = trail->steps; step < trail->steps + trail->count; step++) {
        slot += *step >> TRAIL_LOW_BITS;
        if ((*slot ^ *step) & TRAIL_LOW_MASK)
            return false;
        sum = trail_sum(sum, *slot);
    }
    return sum == trail->sum;
}
