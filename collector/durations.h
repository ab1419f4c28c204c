/* Digests of a stream of durations, in bounded memory. All zeros is an empty one of each. */
#pragma once

#include <stdint.h>

#include "common/vec.h"

enum { MAX_BLOCKS = 64 };

struct spread {
    uint64_t count, total;
    int64_t min, max;
};

struct bucket {
    int64_t low_ns, high_ns;
    uint64_t count, total_ns;
};

/* 16 buckets for each doubling. */
struct histogram {
    VEC(struct bucket) buckets; /* Those that hold something, in order. */
    size_t recent;
};

/* The stream cut into at most MAX_BLOCKS blocks of one length, but for the last. */
struct blocks {
    VEC(struct spread) spreads;
    unsigned length_log2;
};

void spread_add(struct spread *spread, int64_t value);
/* A duration is at least 0 and below 2^62. */
void histogram_add(struct histogram *histogram, int64_t duration_ns);
void blocks_add(struct blocks *blocks, int64_t duration_ns);

static inline int bit_length(uint64_t value) {
    return value ? 64 - __builtin_clzll(value) : 0;
}
