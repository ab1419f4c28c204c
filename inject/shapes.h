/* The kernel shapes of this process, each written to the spool once. Thread-safe. */
#pragma once

#include <stdbool.h>

#include "common/record.h"

struct shape {
    uint32_t id;
    bool has_carve_out;    /* Not every launch shows it. */
    struct kernel *kernel; /* What the counters know of it; NULL when they are off. */
};

/* The shape with `record.key`. NULL if memory has run out. */
const struct shape *shapes_find(struct record_shape record, const char *name);
