/* Joins kernels that the samples cannot tell apart into runs, which are longer and so easier. */
#pragma once

#include "analyzer/sampled/evidence.h"

/* The same kernels, in the same order, in the same NVTX range. */
struct run {
    int32_t class_index; /* In the joined evidence. */
    int32_t range_path;
    int64_t first_shape_id, last_shape_id;
    int64_t kernels;
    double kernel_ns; /* Summed over all passes. */
};

typedef VEC(struct run) run_list;

/* Replaces each stretch of launches of `unresolved` classes, one flag for each class, by one work.
 * Adds an entry to `runs` for each new class. */
void runs_join(struct evidence *evidence, const bool *unresolved, run_list *runs);
