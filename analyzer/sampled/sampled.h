/* `--counters sampled`: attributes a GPU's samples to the kernels that ran during them. */
#pragma once

#include "analyzer/units.h"
#include "common/counters.h"
#include "common/vec.h"
#include "db/query.h"

/* The derive step. It writes `measurements` and `counter_values` with the method `sampled`, so that
 * all later steps treat them as they treat exact ones, and `sampled_groups` for the rest. */
struct error *sampled_derive(sqlite3 *db);

/* A run of kernels that the samples cannot tell apart. Values are for one pass through it. */
struct sampled_group {
    char *range; /* The innermost NVTX range around it, or NULL. */
    int64_t first_shape_id, last_shape_id;
    double kernels, passes, duration_ns, total_ns;
    struct quantity counters[COUNTER_COUNT];
};

/* The gaps of one cause. */
struct sampled_gaps {
    char *cause;
    double count, total_ns;
};

struct sampled {
    VEC(struct sampled_group) groups; /* Most GPU time first. */
    VEC(struct sampled_gaps) gaps;    /* Most time first. */
};

/* Fills a zeroed `sampled`. Clear it afterwards, whether or not this fails. */
struct error *sampled_load(sqlite3 *db, struct sampled *sampled);
void sampled_clear(struct sampled *sampled);
