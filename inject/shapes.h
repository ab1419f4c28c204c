/* The kernel shapes of this process, each written to the spool once. Thread-safe. */
#pragma once

#include "common/record.h"

struct shape {
    uint32_t id;
    struct kernel *kernel; /* What the counters know of it; NULL when they are off. */
};

/* The shape with `record->key`. The rest of the record counts only the first time. NULL if memory
 * has run out. */
const struct shape *shapes_find(const struct record_shape *record, const char *name);
