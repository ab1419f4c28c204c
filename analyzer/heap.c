#include "analyzer/heap.h"

void heap_push(heap *queue, struct heap_entry entry) {
    VEC_ADD(queue);
    size_t at = queue->count - 1;
    while (at > 0 && entry.key < queue->items[(at - 1) / 2].key) {
        queue->items[at] = queue->items[(at - 1) / 2];
        at = (at - 1) / 2;
    }
    queue->items[at] = entry;
}

void heap_replace_lowest(heap *queue, struct heap_entry entry) {
    struct heap_entry *items = queue->items;
    size_t at = 0;
    for (size_t child = 1; child < queue->count; child = 2 * at + 1) {
        if (child + 1 < queue->count && items[child + 1].key < items[child].key)
            child++;
        if (entry.key <= items[child].key)
            break;
        items[at] = items[child];
        at = child;
    }
    items[at] = entry;
}

struct heap_entry heap_pop(heap *queue) {
    struct heap_entry lowest = queue->items[0];
    queue->count--;
    heap_replace_lowest(queue, queue->items[queue->count]);
    return lowest;
}
