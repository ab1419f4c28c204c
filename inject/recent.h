/* A thread's cache of kernel shapes, which spares repeated launches all look-ups by name. */
#pragma once

#include "inject/launch.h"

enum { RECENT_SETS = 512, RECENT_WAYS = 4 };

struct kernel;

/* All zeros is an empty one. */
struct recent_shapes {
    struct recent_shape {
        uint64_t digest;
        struct kernel *kernel;
    } sets[RECENT_SETS][RECENT_WAYS]; /* The latest first. */
};

/* Sets `*kernel` to what the counters know of the launch's shape. False if it was not cached. */
bool recent_find(struct recent_shapes *recent, const struct launch *launch, struct kernel **kernel);

/* Empties those of all threads. Handles can be used again once a module or a context has gone. */
void recent_forget_all(void);
