/* Copies and memsets, summed by kind. */
#pragma once

#include "common/vec.h"
#include "common/vocabulary.h"
#include "db/query.h"

struct transfer_kind {
    enum direction direction; /* DIRECTION_NONE for memsets. */
    bool pageable;
    double transfers, bytes, total_ns;
    double bytes_per_s; /* NAN if none was timed. */
};

typedef VEC(struct transfer_kind) transfer_kinds;

/* Fills a zeroed list, most GPU time first. Free it afterwards, whether or not this fails. */
struct error *transfer_kinds_load(sqlite3 *db, transfer_kinds *kinds);
