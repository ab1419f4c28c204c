/* The timeline of a capture that is too long to draw event by event.
 *
 * A table of more than TRACK_ROW_LIMIT rows keeps three stretches in detail: its start, its middle
 * and its end. Every other row joins a group of its neighbours on the same track. A group's counts
 * and sums are exact, so the tracks' totals are those of the capture. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "common/error.h"

#define TRACK_ROW_LIMIT 1200000

/* The tables that hold events. */
enum track_source {
    TRACK_LAUNCHES,
    TRACK_TRANSFERS,
    TRACK_CALLS,
    TRACK_RANGES,
    TRACK_SPANS,
    TRACK_UNIFIED,
    TRACK_SOURCE_COUNT
};

/* One row of such a table. A row without times is no event: leave it out. */
struct track_row {
    int64_t id;
    int64_t owner;     /* Launches and transfers: stream_id. Calls: unused. */
    int64_t origin_id; /* -1 if NULL. */
    int64_t start_ns;
    int64_t duration_ns;
    int64_t latency_ns; /* Launches and transfers; only read if `call_ns` is not negative. */
    int64_t call_ns;    /* Launches and transfers: -1 if NULL. */
    int64_t bytes;      /* Transfers. */
    int64_t count;      /* How many events the row stands for: 1, or a batch's `copies`. */
    int64_t variant;    /* Ranges, spans and unified events: see track_sources.c. */
};

struct track_groups;

struct error *track_groups_create(sqlite3 *db, struct track_groups **groups);
void track_groups_destroy(struct track_groups *groups);
DEFINE_CLEANUP(struct track_groups *, track_groups_destroy)

/* For a caller that scans a table anyway: give all of its rows, roughly in time order, or none.
 * Returns at once if the table is within the limit. */
void track_groups_add(struct track_groups *groups, enum track_source source,
                      const struct track_row *row);

/* Scans each long table that was not given, and fills `track_groups` and `track_details`. */
struct error *track_groups_store(struct track_groups *groups);
