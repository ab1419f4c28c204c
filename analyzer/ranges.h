/* NVTX ranges, projected onto the GPU work that was launched inside them. */
#pragma once

#include "common/vec.h"
#include "db/query.h"

/* What counts for the range that it was launched in, and for every range around that. */
#define RANGE_LAUNCHED(X) \
    X(launches)           \
    X(kernel_ns) X(copies) X(copy_bytes) X(copy_ns) X(memsets) X(memset_ns) X(syncs) X(allocations)

/* In the order of the tables' columns. */
#define RANGE_WORK(X)                                                                            \
    X(ranges)      /* How often it was opened. */                                                \
    X(host_ns)     /* Its durations on the host, less what gpuprof held up or did not record. */ \
    X(gpu_span_ns) /* Likewise, from its first GPU work to the end of its last. */               \
    RANGE_LAUNCHED(X)

struct range_work {
#define X(column) int64_t column;
    RANGE_WORK(X)
#undef X
};

/* Reads the columns of RANGE_WORK, from `column` on. */
struct range_work range_work_read(const struct query *row, int column);

/* One nesting of ranges. */
struct range_node {
    int64_t path_id, parent_id; /* Of `range_paths`; 0 for no parent. */
    int64_t depth;              /* 0 at the top. */
    char *name;
    struct range_work work;
};

/* All ranges of one name, however nested. The work of one inside its namesake is counted once. */
struct range_total {
    char *name;
    struct range_work work;
};

/* A program that numbers its ranges has a nesting and a name for each. */
#define RANGES_LISTED 10000

/* Far deeper than ranges are recorded. It keeps a damaged capture from making a long job. */
#define RANGE_DEPTH_LIMIT 1024

struct ranges {
    int64_t path_count;
    VEC(struct range_node) nodes;   /* The first: depth first, siblings by GPU time, most first. */
    VEC(struct range_total) totals; /* Those opened most often, in that order. */
};

/* Fills a zeroed `ranges`. Clear it afterwards, whether or not this fails. */
struct error *ranges_load(sqlite3 *db, struct ranges *ranges);
void ranges_clear(struct ranges *ranges);

/* A derive step, after the sweep. Fills `range_nodes` and `range_name_totals`. */
struct error *ranges_derive(sqlite3 *db);
