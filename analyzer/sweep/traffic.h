/* Adds up unified-memory events by allocation, and finds the pages that bounce. */
#pragma once

#include "analyzer/sweep/events.h"

struct traffic_event {
    const struct event_row *row;
    int64_t launch_id, shape_id; /* Of the kernel that was running, or 0. */
    int64_t stack;               /* That kernel's launch, or the CPU's access. */
    int64_t stall_ns, host_stall_ns;
    int64_t host_stack; /* The access that a move to the host stalled. */
};

struct traffic;

struct traffic *traffic_create(sqlite3 *db);
void traffic_destroy(struct traffic *traffic);

/* Give events roughly in time order: an allocation is stored and forgotten soon after its free. */
void traffic_add(struct traffic *traffic, const struct traffic_event *event);

/* Completes `unified_traffic` and `unified_touchers`. */
struct error *traffic_store(struct traffic *traffic);
