/* Adds up the totals of launches and transfers again, from their merged rows. Captures can share a
 * shape, and the blocks of two cannot be joined. */
#pragma once

#include "collector/map.h"
#include "collector/totals.h"

struct recount {
    struct totals *totals;
    struct map stream_devices;
};

/* Takes a cell for each of the table's columns. */
typedef void recount_row(struct recount *recount, const int64_t *cells);

/* NULL for a table that no total depends on. */
recount_row *recount_for(const char *table);
