#include "collector/map.h"

#include "common/alloc.h"

#define uthash_malloc(size) must(malloc(size))
#include <uthash.h>

struct map_entry {
    UT_hash_handle hh;
    _Alignas(8) char value[]; /* Then the key. */
};

static struct map_entry *entry_of(const void *value) {
    return (struct map_entry *)((const char *)value - offsetof(struct map_entry, value));
}

static void *value_of(struct map_entry *entry) {
    return entry ? entry->value : NULL;
}

void *map_find(const struct map *map, const void *key, size_t key_size) {
    struct map_entry *entry;
    HASH_FIND(hh, map->entries, key, key_size, entry);
    return value_of(entry);
}

void *map_intern(struct map *map, const void *key, size_t key_size, size_t value_size,
                 bool *added) {
    unsigned hash;
    struct map_entry *entry;
    HASH_VALUE(key, key_size, hash);
    HASH_FIND_BYHASHVALUE(hh, map->entries, key, key_size, hash, entry);
    if (added)
        *added = !entry;
    if (!entry) {
        size_t key_offset = (value_size + 7) & ~(size_t)7;
        entry = must(calloc(1, sizeof *entry + key_offset + key_size + 1));
        char *copy = memcpy(entry->value + key_offset, key, key_size);
        HASH_ADD_KEYPTR_BYHASHVALUE(hh, map->entries, copy, key_size, hash, entry);
    }
    return entry->value;
}

void *map_first(const struct map *map) {
    return value_of(map->entries);
}

void *map_next(const void *value) {
    return value_of(entry_of(value)->hh.next);
}

const void *map_key(const void *value) {
    return entry_of(value)->hh.key;
}

size_t map_count(const struct map *map) {
    return HASH_COUNT(map->entries);
}

void map_remove(struct map *map, void *value) {
    struct map_entry *entry = entry_of(value);
    HASH_DEL(map->entries, entry);
    free(entry);
}

void map_clear(struct map *map) {
    struct map_entry *entry = map->entries;
    HASH_CLEAR(hh, map->entries);
    while (entry) {
        struct map_entry *next = entry->hh.next;
        free(entry);
        entry = next;
    }
}
