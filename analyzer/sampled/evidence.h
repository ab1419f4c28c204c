/* What attribution works from: one GPU's samples, and the work that ran during them. */
#pragma once

#include "common/record_sampler.h"
#include "common/vec.h"
#include "db/query.h"

/* How far the times of samples and of kernels may disagree, and how long traffic may trail work. */
#define TIMING_SLACK_NS 3000

/* The SM clock dips by a tenth and more during a heavy kernel, for far less than a sample. So the
 * `_ns` amounts and the SM's cycles are restated at the highest clock of the samples around, and
 * one more amount holds the time by which the real clock fell behind that one. */
enum { AMOUNT_SLOWED = CHANNEL_COUNT, AMOUNT_COUNT };

enum { MAX_SETTINGS = 24 };

struct sample {
    int64_t start_ns, end_ns;
    int metric_set;
    float amounts[AMOUNT_COUNT]; /* NAN where the set lacks the channel. */
};

/* Work that is taken to cost the same each time: the launches of one shape that take about as long,
 * copies of about one size, or a run of kernels. */
struct work_class {
    int64_t shape_id; /* 0 for copies, memsets and runs. */
    bool uses_sms;
    double count, total_ns;
    double shared_ns; /* Of `total_ns`, the time in which another kernel ran too. */
    /* What ran before decides what a launch finds in the cache, so launches between other
     * neighbours may cost more or less. These are the shares of the commonest such settings. */
    int setting_count;
    float setting_shares[MAX_SETTINGS];
};

/* One launch, copy or run. */
struct work {
    int64_t start_ns, end_ns;
    int32_t class_index;
    int32_t range_path; /* The NVTX ranges around its launch, or 0. */
    int32_t setting;    /* Of its class, or -1. */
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

/* Sorts the works, and fills in what follows from their order: the borders, the settings and the
 * sums of the classes. */
void evidence_survey(struct evidence *evidence);

static inline double class_mean_ns(const struct work_class *class) {
    return class->total_ns / class->count;
}
