/* Lost time, gathered by the call to blame for it. The rules of the findings read the result. */
#pragma once

#include "analyzer/timeline.h"
#include "db/query.h"

struct blamed_gap {
    int device;
    enum idle_cause cause;
    int64_t start_ns, duration_ns, idle_ns, waited_ns, unawaited_ns, origin;
};

/* The columns of `idle_totals` and `origin_times`, for one origin on one device. */
struct origin_times {
    struct origin_times *next; /* For another device. */
    int device;
    int64_t exposed_ns, alone_ns, rounds, neighbour_ns;
    int64_t kernels_before; /* How many had started at its latest round of copies. */
    struct {
        int64_t gaps, idle_ns, waited_ns, unawaited_ns;
    } idle[IDLE_CAUSE_COUNT];
};

struct blame;

struct blame *blame_create(int64_t origin_count);
void blame_destroy(struct blame *blame);

struct origin_times *blame_origin(struct blame *blame, int64_t origin, int device);
void blame_gap(struct blame *blame, const struct blamed_gap *gap);

/* Fills `idle_gaps`, `idle_totals` and `origin_times`. */
struct error *blame_store(const struct blame *blame, sqlite3 *db);
