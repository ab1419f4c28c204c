/* Fills the derived tables of a capture, so that later commands need not scan its events. */
#pragma once

#include "db/query.h"

/* Runs each step in order on a writable capture that has been ingested or merged. After a failure
 * the capture is of no use: a new one has no journal, and so cannot be rolled back.
 * A step is `struct error *step(sqlite3 *db)`, and first empties the tables that it fills. */
struct error *derive_all(sqlite3 *db);
