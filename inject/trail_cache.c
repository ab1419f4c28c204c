#include "inject/trail_cache.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "inject/digest.h"
#include "inject/hot.h"

/* A framework's trail takes about four. */
enum { LINES_AHEAD = 7 };

struct entry {
    uint64_t digest;
    struct last_origin last;
    struct trail trail;
};

static struct entry *entry_at(const struct trail_cache *cache, uint32_t place) {
    return (struct entry *)(cache->bytes + place);
}

static uint32_t *likely_places(struct trail_cache *cache, const struct stack_clues *clues) {
    return cache->likely_places[digest_add(clues->digest, clues->hint) % TRAIL_CACHE_SETS];
}

struct last_origin *trail_cache_find(struct trail_cache *cache, const struct stack_clues *clues) {
    const uint32_t *places = likely_places(cache, clues);
    for (size_t way = 0; way < TRAIL_CACHE_WAYS && places[way]; way++) {
        struct entry *entry = entry_at(cache, places[way]);
#pragma GCC unroll 8
        for (size_t line = 1; line <= LINES_AHEAD; line++)
            __builtin_prefetch((const void *)((uintptr_t)entry + line * CACHE_LINE));
        if (LIKELY(entry->digest == clues->digest && trail_matches(clues->base, &entry->trail)))
            return &entry->last;
    }
    return NULL;
}

static bool make_room(struct trail_cache *cache, size_t end) {
    if (end <= cache->capacity)
        return true;
    char *bytes = realloc(cache->bytes, 2 * end);
    if (bytes) {
        cache->bytes = bytes;
        cache->capacity = (uint32_t)(2 * end);
    }
    return bytes;
}

uint32_t trail_cache_add(struct trail_cache *cache, const struct stack_clues *clues,
                         void *const *addresses, size_t count, const struct last_origin *last) {
    uint32_t place = roundup(cache->used ?: 1, _Alignof(struct entry));
    size_t size = offsetof(struct entry, trail.steps) + count * sizeof(uint32_t);
    if (!make_room(cache, place + size))
        return 0;
    struct entry *entry = entry_at(cache, place);
    if (!trail_find(clues->base, addresses, count, &entry->trail))
        return 0;
    entry->digest = clues->digest;
    entry->last = *last;
    cache->used = (uint32_t)(place + size);
    return place;
}

bool trail_cache_expect(struct trail_cache *cache, const struct stack_clues *clues,
                        uint32_t place) {
    struct entry *entry = entry_at(cache, place);
    if (entry->digest != clues->digest) {
        entry->digest = 0;
        return false;
    }
    uint32_t *places = likely_places(cache, clues);
    memmove(places + 1, places, (TRAIL_CACHE_WAYS - 1) * sizeof *places);
    places[0] = place;
    return true;
}

void trail_cache_clear(struct trail_cache *cache) {
    free(cache->bytes);
    memset(cache, 0, sizeof *cache);
}
