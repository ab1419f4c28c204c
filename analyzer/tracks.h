/* Every event of a capture's timeline, handed over one at a time. */
#pragma once

#include "analyzer/device_tracks.h"
#include "analyzer/timeline.h"
#include "analyzer/track_types.h"

/* An event, or a group of them. */
struct track_event {
    const struct event_type *type; /* New if its id has not come before. */
    int64_t start_ns, duration_ns;
    int64_t busy_ns;       /* The duration; a group's sum of them; a gap's idle time. */
    int64_t call_start_ns; /* Of the call that launched it, or DB_NULL. */
    int64_t call_ns;       /* Negative if that call is unknown, or is an event of its own. */
    int64_t count, bytes, address;
};

struct tracks {
    /* Set by the caller. */
    void (*take)(void *context, const struct track_event *event);
    void *context;

    struct event_types types;
    int64_t start_ns, end_ns; /* They hold the run and every event. */
    /* For a table that was reduced, how many events are in groups and how many rows are not. */
    struct {
        int64_t grouped, detailed;
    } reduced[TRACK_SOURCE_COUNT];
};

/* Clear `tracks` afterwards, whether or not this fails. */
struct error *tracks_load(sqlite3 *db, const struct kernel_set *kernels,
                          const struct timeline *timeline, const struct device_tracks *sampled,
                          struct tracks *tracks);
void tracks_clear(struct tracks *tracks);
