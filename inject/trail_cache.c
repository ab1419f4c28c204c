#include "inject/trail_cache.h"

#include <stdlib.h>
#include <string.h>

#include "inject/digest.h"
#include "inject/hot.h"

enum { USUAL_LINES = 7 }; /* Of a framework's entry. */

struct entry {
    uint64_t digest;
    struct last_origin last;
    uint32_t next_place; /* What was found after it last time, or 0. */
    struct trail trail;
};

static struct entry *entry_at(const struct trail_cache *cache, uint32_t place) {
    return (struct entry *)(cache->bytes + place);
}

static inline __attribute__((always_inline)) void fetch(const struct trail_cache *cache,
                                                        uint32_t place) {
#pragma GCC unroll 8
    for (size_t line = 0; line < USUAL_LINES; line++)
        __builtin_prefetch((const void *)((uintptr_t)cache->bytes + place + line * CACHE_LINE));
}

static bool matches(const struct entry *entry, const struct stack_clues *clues) {
    return entry->digest == clues->digest && trail_matches(clues->base, &entry->trail);
}

static uint32_t *likely_places(struct trail_cache *cache, const struct stack_clues *clues) {
    return cache->likely_places[digest_add(clues->digest, clues->hint) % TRAIL_CACHE_SETS];
}

static uint32_t search(struct trail_cache *cache, const struct stack_clues *clues) {
    const uint32_t *places = likely_places(cache, clues);
    for (size_t way = 0; way < TRAIL_CACHE_WAYS && places[way]; way++) {
        fetch(cache, places[way]);
        if (matches(entry_at(cache, places[way]), clues))
            return places[way];
    }
    return 0;
}

static void link_to_last(struct trail_cache *cache, uint32_t place) {
    if (cache->last_place)
        entry_at(cache, cache->last_place)->next_place = place;
}

static struct entry *move_to(struct trail_cache *cache, uint32_t place) {
    struct entry *entry = entry_at(cache, place);
    cache->last_place = place;
    cache->expected_place = entry->next_place;
    return entry;
}

struct last_origin *trail_cache_find(struct trail_cache *cache, const struct stack_clues *clues) {
    uint32_t place = cache->expected_place;
    if (UNLIKELY(!place || !matches(entry_at(cache, place), clues))) {
        if (!(place = search(cache, clues)))
            return NULL;
        link_to_last(cache, place);
    }
    struct entry *entry = move_to(cache, place);
    fetch(cache, entry->next_place);
    return &entry->last;
}

static size_t size_of(size_t steps) {
    return sizeof(struct entry) + steps * sizeof(uint64_t);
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
    uint32_t place = cache->used ?: _Alignof(struct entry);
    if (!make_room(cache, place + size_of(count * TRAIL_MOST_STEPS_PER_FRAME)))
        return 0;
    struct entry *entry = entry_at(cache, place);
    *entry = (struct entry){clues->digest, *last};
    if (!trail_find(clues->base, addresses, count, &entry->trail))
        return 0;
    cache->used = (uint32_t)(place + size_of(entry->trail.count));
    return place;
}

bool trail_cache_keep(struct trail_cache *cache, const struct stack_clues *clues, uint32_t place) {
    struct entry *entry = entry_at(cache, place);
    if (entry->digest != clues->digest) {
        entry->digest = 0;
        return false;
    }
    uint32_t *places = likely_places(cache, clues);
    memmove(places + 1, places, (TRAIL_CACHE_WAYS - 1) * sizeof *places);
    places[0] = place;
    link_to_last(cache, place);
    move_to(cache, place);
    return true;
}

void trail_cache_clear(struct trail_cache *cache) {
    free(cache->bytes);
    memset(cache, 0, sizeof *cache);
}
