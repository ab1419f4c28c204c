/* NVTX ranges, projected onto the GPU work that was launched inside them. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "common/vec.h"

/* Work counts for the range that it was launched in and for every range around that. */
struct range_work {
    int64_t ranges;      /* How often it was opened. */
    int64_t host_ns;     /* The sum of its durations on the host. */
    int64_t gpu_span_ns; /* The sum of the times from its first GPU work to the end of its last. */
    int64_t launches, kernel_ns;
    int64_t copies, copy_bytes, copy_ns;
    int64_t memsets, memset_ns;
    int64_t syncs, allocations;
};

/* One nesting of ranges. */
struct range_node {
    int64_t path_id, parent_id; /* Of `range_paths`; 0 for no parent. */
    int depth;                  /* 0 at the top. */
    char *name;
    struct range_work work;
};

/* All ranges of one name, however nested. One inside its namesake is counted once. */
struct range_total {
    const char *name; /* Borrowed from a node. */
    struct range_work work;
};

struct ranges {
    VEC(struct range_node) nodes;   /* Depth first, and siblings by GPU time, most first. */
    VEC(struct range_total) totals; /* By name. */
};

/* Fills a zeroed `ranges`. Clear it afterwards, whether or not this fails. */
struct error *ranges_load(sqlite3 *db, struct ranges *ranges);
void ranges_clear(struct ranges *ranges);
