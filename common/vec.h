/* A typed growable array. All zeros is an empty one. Uses `must`, so not for `inject/`. */
#pragma once

#include <string.h>

#include "common/alloc.h"

#define VEC(type)        \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* Appends a zeroed item and returns its address, which holds until the next append. */
#define VEC_ADD(vec)                                                                             \
    ({                                                                                           \
        __typeof__(vec) grown = (vec);                                                           \
        if (grown->count == grown->capacity) {                                                   \
            grown->capacity = grown->capacity ? 2 * grown->capacity : 8;                         \
            grown->items = must(                                                                 \
                reallocarray(grown->items, grown->capacity, sizeof(__typeof__(*grown->items)))); \
        }                                                                                        \
        memset(&grown->items[grown->count], 0, sizeof(__typeof__(*grown->items)));               \
        &grown->items[grown->count++];                                                           \
    })

#define VEC_FOREACH(item, vec)                              \
    for (__typeof__((vec)->items + 0)(item) = (vec)->items; \
         (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define VEC_SORT(vec, compare)                                                             \
    do {                                                                                   \
        if ((vec)->count > 1)                                                              \
            qsort((vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)), compare); \
    } while (0)

#define VEC_FREE(vec)                    \
    do {                                 \
        free((vec)->items);              \
        memset((vec), 0, sizeof *(vec)); \
    } while (0)
