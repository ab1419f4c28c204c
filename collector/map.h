/* A hash map from byte strings to values that never move. All zeros is an empty one. Keys are
 * copied, and compared as bytes, so they must have no padding. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct map {
    struct map_entry *entries;
};

/* These return the value, which is how an entry is named. */
void *map_find(const struct map *map, const void *key, size_t key_size);
/* Adds a zeroed value if the key is new. `added` may be NULL. */
void *map_intern(struct map *map, const void *key, size_t key_size, size_t value_size, bool *added);
void *map_first(const struct map *map);
void *map_next(const void *value);

/* A NUL follows the key. */
const void *map_key(const void *value);
size_t map_count(const struct map *map);
void map_remove(struct map *map, void *value);
void map_clear(struct map *map);

/* Visits values in the order in which they were added. The body may remove the current one. */
#define MAP_FOREACH(type, value, map)                                    \
    for (__typeof__(type) *value = map_first(map), *value##_next = NULL; \
         value && (value##_next = map_next(value), true); value = value##_next)
