/* Fills the derived tables of a capture, so that later commands need not scan its events. */
#pragma once

#include "db/query.h"

/* Runs each step in order, all or nothing, on a writable capture that has been ingested or merged.
 * A step is `struct error *step(sqlite3 *db)`, and first empties the tables that it fills. */
struct error *derive_all(sqlite3 *db);
