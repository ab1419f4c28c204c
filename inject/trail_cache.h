/* The trails of one thread's stacks, side by side. A loop goes through them in much the same order
 * each time, so a look-up first tries what came next last time, and fetches the one after that. */
#pragma once

#include "inject/trail.h"

enum { TRAIL_CACHE_SETS = 512, TRAIL_CACHE_WAYS = 4 };

struct origin_key {
    uint32_t thread, api, range_path, stack;
};

/* A stack nearly always comes with the origin that it had last time, which saves a look-up. */
struct last_origin {
    struct origin_key key;
    uint32_t id;
};

/* What a call knows of its stack without unwinding. */
struct stack_clues {
    const char *base;
    uint64_t digest; /* Of all that must be the same besides the return addresses. */
    uint64_t hint;   /* Of anything that tends to go with the stack. */
};

/* All zeros is an empty one. A place is an offset into `bytes`, or 0 for none. */
struct trail_cache {
    char *bytes;
    uint32_t used, capacity;
    uint32_t last_place, expected_place;
    uint32_t likely_places[TRAIL_CACHE_SETS][TRAIL_CACHE_WAYS]; /* The latest first. */
};

/* What goes with the calling thread's stack, or NULL. Good until the cache is added to. */
struct last_origin *trail_cache_find(struct trail_cache *cache, const struct stack_clues *clues);

/* As for `trail_find`. Returns the trail's place, or 0 if there is no trail or no memory. */
uint32_t trail_cache_add(struct trail_cache *cache, const struct stack_clues *clues,
                         void *const *addresses, size_t count, const struct last_origin *last);

/* Call when unwinding has led to a trail, so that these clues will lead to it directly. False if
 * its stack has come at another depth, which shows a frame of varying size: that ends the trail. */
bool trail_cache_keep(struct trail_cache *cache, const struct stack_clues *clues, uint32_t place);

void trail_cache_clear(struct trail_cache *cache);
