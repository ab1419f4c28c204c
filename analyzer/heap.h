/* A priority queue that gives the entry with the lowest key first. All zeros is an empty one. */
#pragma once

#include <stdint.h>

#include "common/vec.h"

struct heap_entry {
    int64_t key;
    void *item;
    int64_t value;
};

/* The lowest entry is `items[0]`. Free it with VEC_FREE. */
typedef VEC(struct heap_entry) heap;

void heap_push(heap *queue, struct heap_entry entry);
/* These two need an entry in the queue. */
struct heap_entry heap_pop(heap *queue);
void heap_replace_lowest(heap *queue, struct heap_entry entry);

/* INT64_MAX if the queue is empty. */
static inline int64_t heap_lowest_key(const heap *queue) {
    return queue->count ? queue->items[0].key : INT64_MAX;
}
