/* The one pass over all events, in time order. */
#pragma once

#include "db/query.h"

/* A derive step. Fills the tables of 50-timeline.sql, `unified_traffic`, `unified_touchers`,
 * `unified_events.launch_id`, and the grouped tracks of a long capture. */
struct error *sweep_derive(sqlite3 *db);
