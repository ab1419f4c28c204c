/* `--counters sampled`: attributes a GPU's samples to the kernels that ran during them. */
#pragma once

#include "analyzer/units.h"
#include "common/vec.h"
#include "db/query.h"

/* The derive step. It writes `measurements` and `counter_values` with the method `sampled`, so that
 * all later steps treat them as they treat exact ones, and `sampled_groups` for the rest. */
struct error *sampled_derive(sqlite3 *db);
