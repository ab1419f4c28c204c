/* What attribution works from: one GPU's samples, and the work that ran during them. */
#pragma once

#include "common/record_sampler.h"
#include "common/vec.h"
#include "db/query.h"

/* How far the times of samples and of kernels may disagree, and how long traffic may trail work. */
#define TIMING_SLACK_NS 3000

struct sample {
    int64_t start_ns, end_ns;
    int metric_set;
    float amounts[CHANNEL_COUNT]; /* NAN where the set lacks the channel. */
};

/* Work that is taken to cost the same each time: the launches of one shape that take about as long,
 * copies of about one size, or a run of kernels. */
struct work_class {
    int64_t shape_id; /* 0 for copies, memsets and runs. */
    bool uses_sms;
    double count, total_ns;
    double shared_ns; /* Of `total_ns`, the time in which another kernel ran too. */
};

/* One launch, copy or run. */
struct work {
    int64_t start_ns, end_ns;
    int32_t class_index;
    int32_t range_path; /* The NVTX ranges around its launch, or 0. */
};

/* How often a launch of one class begins as one of another ends, or while it runs. */
struct border {
    int32_t first, second;
    double count;
};

struct evidence {
    VEC(struct sample) samples; /* In order, without overlaps. */
    VEC(struct work) works;     /* By start. */
    VEC(struct work_class) classes;
    VEC(struct border) borders;
};

/* Fills a zeroed `evidence`. Of a long run it takes evenly spread stretches, so that memory and
 * time stay bounded. Clear it afterwards, whether or not this fails. */
struct error *evidence_load(sqlite3 *db, int64_t device, struct evidence *evidence);
void evidence_clear(struct evidence *evidence);

/* Sorts the works and fills in the borders and the sums of the classes. */
void evidence_total(struct evidence *evidence);

static inline double class_mean_ns(const struct work_class *class) {
    return class->total_ns / class->count;
}
