/* A hash table from byte strings to fixed-size values, which survives failed allocations. All zeros
 * is an empty one. Not thread-safe. */
#pragma once

#include <stddef.h>

struct table {
    struct table_entry *head;
    size_t bytes;
};

/* The value of a key, or NULL. Values never move. */
void *table_find(const struct table *table, const void *key, size_t key_size);
/* Adds a key that is not there, with a zeroed value. NULL if memory has run out. */
void *table_add(struct table *table, const void *key, size_t key_size, size_t value_size);
void table_remove(struct table *table, void *value);
void table_clear(struct table *table);

/* `table_add` for a table that only saves work: it is emptied once it has grown large, so that a
 * program with endless distinct names or stacks does not grow with them. */
void *table_add_cached(struct table *table, const void *key, size_t key_size, size_t value_size);

/* The table's own copy of a value's key. */
const void *table_key(const void *value);

/* Values in the order in which they were added. */
void *table_first(const struct table *table);
void *table_next(const void *value);
#define TABLE_FOREACH(type, value, table) \
    for (type *value = table_first(table); value; value = table_next(value))
