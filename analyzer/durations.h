/* How the durations of each kernel's launches are spread. */
#pragma once

#include "common/vec.h"
#include "db/query.h"

/* The launches with low_ns <= duration < high_ns, over all shapes of a function. */
struct duration_bucket {
    int64_t function_id;
    double low_ns, high_ns, launches;
};

struct durations {
    VEC(struct duration_bucket) buckets; /* By function, then by duration. None is empty. */
};

/* Fills a zeroed `durations`; free its buckets afterwards. */
struct error *durations_load(sqlite3 *db, struct durations *durations);
