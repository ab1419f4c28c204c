/* What repeated events of a timeline share: where they lie, their names and their call stack. */
#pragma once

#include "analyzer/kernels.h"
#include "analyzer/track_catalog.h"

/* Tracks and labels are ids of the catalog, or -1. Stacks and shapes are the capture's, or 0. */
struct event_type {
    int id; /* From 0, in order of making. */
    int track, label;
    int call_track, call_label; /* Of the call that it is, or that launched it. */
    int range_label;            /* The innermost NVTX range around that call. */
    int64_t stack_id, shape_id;
};

struct event_types {
    int count;
    /* Only recent types are remembered, so memory stays flat; a forgotten one is made again. */
    struct known_type *recent;
    struct track_catalog catalog;
    const struct kernel_set *kernels;
    struct query find_origin, find_range;
};

void event_types_open(sqlite3 *db, const struct kernel_set *kernels, struct event_types *types);
/* Finishes the catalog too, and hands over the first failure. */
struct error *event_types_finish(sqlite3 *db, struct event_types *types);
void event_types_clear(struct event_types *types);

/* What these return holds until the next call. */
const struct event_type *event_type_of_row(struct event_types *types, enum track_source source,
                                           const struct track_row *row);
/* For an event that is no row of a source. */
const struct event_type *event_type_on_track(struct event_types *types, const struct track *track,
                                             const struct track_label *label, int64_t stack_id);
