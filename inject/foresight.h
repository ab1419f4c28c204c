/* Fetches what the next call will look up, while the driver works on this one.
 *
 * Between two launches from one place, a framework pushes all of our tables out of the processor's
 * cache, and each look-up waits for the one before. But calls come round in the same order, so each
 * known stack keeps what the call after it needed. That memory may since have been freed: it is
 * only prefetched, never read. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { CACHE_LINE = 64 };

enum need { NEED_STACK_SLOT, NEED_STACK, NEED_SHAPE_SLOT, NEED_KERNEL, NEED_COUNT };

struct needs {
    struct {
        uintptr_t start, end;
    } ranges[NEED_COUNT];
};

/* A thread's. */
struct foresight {
    struct needs needs; /* Of the call in progress. */
    /* Where the stacks of the last call and of this one keep their successor's; or NULL. */
    struct needs *after_last, *after_this;
};

static inline void foresight_note(struct foresight *foresight, enum need need, const void *start,
                                  const void *end) {
    foresight->needs.ranges[need].start = (uintptr_t)start & -(uintptr_t)CACHE_LINE;
    foresight->needs.ranges[need].end = (uintptr_t)end;
}

/* Once a call has made its look-ups. One that repeats the last call finds everything in cache. */
static inline void foresight_advance(struct foresight *foresight) {
    const struct needs *next = foresight->after_this;
    if (next == foresight->after_last)
        return;
    if (foresight->after_last)
        *foresight->after_last = foresight->needs;
    foresight->after_last = foresight->after_this;
    for (size_t i = 0; next && i < NEED_COUNT; i++)
        for (uintptr_t at = next->ranges[i].start; at < next->ranges[i].end; at += CACHE_LINE)
            __builtin_prefetch((const void *)at);
}
