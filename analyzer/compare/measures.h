/* What can be compared between runs and limited by a rule: the totals below, and every metric. */
#pragma once

#include <stddef.h>

#include "analyzer/metrics.h"

enum scope {
    SCOPE_RUN = 1 << 0,
    SCOPE_KERNEL = 1 << 1,
    SCOPE_RANGE = 1 << 2,
};

/* X(identifier, name, title, unit, scopes) */
#define TOTALS(X)                                                                                 \
    X(RANGES, "ranges", "Times opened", UNIT_COUNT, SCOPE_RANGE)                                  \
    X(LAUNCHES, "launches", "Launches", UNIT_COUNT, SCOPE_RUN | SCOPE_KERNEL | SCOPE_RANGE)       \
    X(COPIES, "copies", "Copies", UNIT_COUNT, SCOPE_RUN | SCOPE_RANGE)                            \
    X(COPY_BYTES, "copy_bytes", "Bytes copied", UNIT_BYTES, SCOPE_RUN | SCOPE_RANGE)              \
    X(PAGEABLE_BYTES, "pageable_copy_bytes", "Pageable bytes copied", UNIT_BYTES, SCOPE_RUN)      \
    X(MEMSETS, "memsets", "Memsets", UNIT_COUNT, SCOPE_RUN | SCOPE_RANGE)                         \
    X(SYNCS, "syncs", "Synchronisations", UNIT_COUNT, SCOPE_RUN | SCOPE_RANGE)                    \
    X(ALLOCATIONS, "allocations", "Allocations", UNIT_COUNT, SCOPE_RUN | SCOPE_RANGE)             \
    X(PEAK_BYTES, "peak_memory_bytes", "Peak GPU memory", UNIT_BYTES, SCOPE_RUN)                  \
    X(PINNED_BYTES, "peak_pinned_bytes", "Peak pinned memory", UNIT_BYTES, SCOPE_RUN)             \
    X(LEAKED_BYTES, "leaked_bytes", "Leaked memory", UNIT_BYTES, SCOPE_RUN)                       \
    X(PAGE_FAULTS, "page_faults", "Page faults", UNIT_COUNT, SCOPE_RUN)                           \
    X(MIGRATED_BYTES, "migrated_bytes", "Bytes migrated", UNIT_BYTES, SCOPE_RUN)                  \
    X(KERNEL_TIME, "kernel_time", "Kernel time", UNIT_NS, SCOPE_RUN | SCOPE_KERNEL | SCOPE_RANGE) \
    X(COPY_TIME, "copy_time", "Copy time", UNIT_NS, SCOPE_RUN | SCOPE_RANGE)                      \
    X(WALL_TIME, "wall_time", "Own wall time", UNIT_NS, SCOPE_RUN | SCOPE_RANGE)                  \
    X(LAUNCH_TIME, "time", "Time per launch", UNIT_NS, SCOPE_KERNEL)                              \
    X(REGISTERS, "registers", "Registers", UNIT_COUNT, SCOPE_KERNEL)                              \
    X(SHARED_BYTES, "shared_bytes", "Shared memory per block", UNIT_BYTES, SCOPE_KERNEL)          \
    X(LOCAL_BYTES, "local_bytes", "Local memory per thread", UNIT_BYTES, SCOPE_KERNEL)

enum measure {
#define X(id, name, title, unit, scopes) MEASURE_##id,
    TOTALS(X)
#undef X
        MEASURE_FIRST_METRIC,
    /* Those before this are the ones that a run or a range has. */
    MEASURE_TOTALS = MEASURE_LAUNCH_TIME,
    MEASURE_OCCUPANCY = MEASURE_FIRST_METRIC + METRIC_THEORETICAL_OCCUPANCY,
    MEASURE_COUNT = MEASURE_FIRST_METRIC + METRIC_COUNT,
};

#define MEASURE_OF(metric) ((enum measure)(MEASURE_FIRST_METRIC + (metric)))

struct measure_info {
    const char *name, *title;
    enum unit unit;
    unsigned scopes;
};

struct measure_info measure_info(enum measure measure);

/* MEASURE_COUNT if there is none of that name. Letter case is free. The search begins at `start`,
 * which makes it quick for names that come in order. */
enum measure measure_find(const char *name, enum measure start);

/* "run", "kernel" or "range". */
const char *scope_word(enum scope scope);

bool measure_needs_counters(enum measure measure);
bool measure_higher_is_better(enum measure measure);
/* False for the metrics that only restate others, or that move with every run's time. */
bool measure_in_baseline(enum measure measure);

/* How far a measure may move the wrong way: the larger of the two. */
struct tolerance {
    double relative, absolute;
    bool is_default; /* If so, it widens where the two sides counted different launches. */
};

/* A measure that is compared without being asked for. */
struct watch {
    enum scope scope;
    enum measure measure;
    struct tolerance tolerance;
    bool gated; /* The default rules fail on it. Otherwise it only helps to explain a change. */
};

/* Within a scope, the likeliest cause of a slowdown comes first. */
extern const struct watch watch_table[];
extern const size_t watch_count;
