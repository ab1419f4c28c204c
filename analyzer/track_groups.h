/* The timeline of a capture that is too long to draw event by event.
 *
 * A table of more than TRACK_ROW_LIMIT rows keeps in detail its start, its middle, its end and its
 * longest events. Every other row joins a group of its neighbours on the same track. A group's
 * counts and sums are exact, so the tracks' totals are those of the capture. */
#pragma once

#include "analyzer/track_sources.h"

#define TRACK_ROW_LIMIT 1200000

struct track_groups;

struct error *track_groups_create(sqlite3 *db, struct track_groups **groups);
void track_groups_destroy(struct track_groups *groups);
DEFINE_CLEANUP(struct track_groups *, track_groups_destroy)

/* For a caller that scans a table anyway: give all of its rows that have times, roughly in time
 * order, or none. Returns at once if the table is within the limit. */
void track_groups_add(struct track_groups *groups, enum track_source source,
                      const struct track_row *row);

/* Scans each long table that was not given, and completes `track_groups` and `track_details`. */
struct error *track_groups_store(struct track_groups *groups);
