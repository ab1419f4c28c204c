/* 64 bits that stand for a longer value, where a cache would otherwise keep all of it. */
#pragma once

#include <stdint.h>

/* Every bit of the result depends on every bit of both. */
static inline uint64_t digest_add(uint64_t digest, uint64_t word) {
    unsigned __int128 product = (unsigned __int128)(digest ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t digest_add_pair(uint64_t digest, uint32_t first, uint32_t second) {
    return digest_add(digest, (uint64_t)second << 32 | first);
}
