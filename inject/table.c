#include "inject/table.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* uthash's own hashes go byte by byte, and a stack of a kilobyte is hashed in every launch. */
static inline unsigned hash_words(const void *key, size_t size) {
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    const char *bytes = key;
    uint64_t hash = size, word;
    for (; size >= 8; size -= 8, bytes += 8) {
        memcpy(&word, bytes, 8);
        hash = (hash << 7 | hash >> 57) + word * odd;
    }
    for (word = 0; size; size--)
        word = word << 8 | (uint8_t)bytes[size - 1];
    hash += word * odd;
    return (unsigned)((hash ^ hash >> 29) * odd >> 32);
}

#define HASH_FUNCTION(key, size, hash) ((hash) = hash_words(key, size))
#define HASH_NONFATAL_OOM 1
#include <uthash.h>

enum { CACHE_BYTES = 16 << 20 };

struct table_entry {
    UT_hash_handle hh;
    size_t bytes;
    _Alignas(16) char value[]; /* Then the key. */
};

static struct table_entry *entry_of(const void *value) {
    return (struct table_entry *)((char *)value - offsetof(struct table_entry, value));
}

static void *value_of(struct table_entry *entry) {
    return entry ? entry->value : NULL;
}

void *table_find(const struct table *table, const void *key, size_t key_size) {
    struct table_entry *entry;
    HASH_FIND(hh, table->head, key, key_size, entry);
    return value_of(entry);
}

void *table_add(struct table *table, const void *key, size_t key_size, size_t value_size) {
    value_size = (value_size + 7) & ~(size_t)7;
    size_t bytes = sizeof(struct table_entry) + value_size + key_size;
    struct table_entry *entry = calloc(1, bytes);
    if (!entry)
        return NULL;
    entry->bytes = bytes;
    void *own_key = memcpy(entry->value + value_size, key, key_size);
    HASH_ADD_KEYPTR(hh, table->head, own_key, key_size, entry);
    if (!entry->hh.tbl) {
        free(entry);
        return NULL;
    }
    table->bytes += bytes;
    return entry->value;
}

void table_remove(struct table *table, void *value) {
    struct table_entry *entry = entry_of(value);
    HASH_DELETE(hh, table->head, entry);
    table->bytes -= entry->bytes;
    free(entry);
}

void table_clear(struct table *table) {
    struct table_entry *entry = table->head;
    HASH_CLEAR(hh, table->head);
    for (struct table_entry *next; entry; entry = next) {
        next = entry->hh.next;
        free(entry);
    }
    table->bytes = 0;
}

void *table_add_cached(struct table *table, const void *key, size_t key_size, size_t value_size) {
    if (table->bytes > CACHE_BYTES)
        table_clear(table);
    return table_add(table, key, key_size, value_size);
}

const void *table_key(const void *value) {
    return entry_of(value)->hh.key;
}

void *table_first(const struct table *table) {
    return value_of(table->head);
}

void *table_next(const void *value) {
    return value_of(entry_of(value)->hh.next);
}
