/* What repeated events of a timeline share: where they lie, their names and their call stack. */
#pragma once

#include "analyzer/kernels.h"
#include "analyzer/track_catalog.h"

/* Tracks and labels are ids of the catalog, or -1. Stacks and shapes are the capture's, or 0. */
struct event_type {
    struct event_type_key {
        int64_t source, owner, origin_id, variant, detail, stack_id;
    } key;
    int id; /* From 0, in order of making. */
    int track, label;
    int call_track, call_label; /* Of the call that it is, or that launched it. */
    int range_label;            /* The innermost NVTX range around that call. */
    int64_t stack_id, shape_id;
    UT_hash_handle hh;
};

struct event_types {
    struct event_type *all; /* Walked with `hh.next`. */
    struct track_catalog catalog;
    const struct kernel_set *kernels;
    struct query find_origin, find_range;
};

void event_types_open(sqlite3 *db, const struct kernel_set *kernels, struct event_types *types);
/* Finishes the catalog too, and hands over the first failure. */
struct error *event_types_finish(sqlite3 *db, struct event_types *types);
void event_types_clear(struct event_types *types);

/* These return a type's id. */
int event_type_of_row(struct event_types *types, enum track_source source,
                      const struct track_row *row);
/* For an event that is no row of a source. */
int event_type_on_track(struct event_types *types, const struct track *track,
                        const struct track_label *label, int64_t stack_id);
