/* Scope guards. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CLEANUP(function) __attribute__((cleanup(function)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Defines `destroy##_at`, for use as `CLEANUP(thing_destroy_at) struct thing *t = NULL;`. */
#define DEFINE_CLEANUP(type, destroy)             \
    static inline void destroy##_at(type *slot) { \
        if (*slot)                                \
            destroy(*slot);                       \
    }

/* Moves a pointer out of its guard. */
#define TAKE(pointer)                          \
    ({                                         \
        __typeof__(pointer) taken = (pointer); \
        (pointer) = NULL;                      \
        taken;                                 \
    })

static inline void free_at(void *slot) {
    free(*(void **)slot);
}
#define AUTO_FREE CLEANUP(free_at)

static inline void close_at(const int *fd) {
    if (*fd >= 0)
        close(*fd);
}

DEFINE_CLEANUP(FILE *, fclose)
