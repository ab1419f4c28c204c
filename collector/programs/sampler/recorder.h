/* Writes samples to the spool, and accounts for all time between them.
 *
 * To keep hours of samples small, it adds up idle samples. Once the GPU has been busy for a while
 * it also adds up most busy ones, leaving regular stretches whole for attribution to kernels. */
#pragma once

#include "common/record_sampler.h"
#include "common/spool_writer.h"

struct recorder {
    struct spool_writer *spool;
    int64_t covered_ns;       /* Samples and gaps reach up to here. */
    enum gap_cause gap_cause; /* Of any time between `covered_ns` and the next sample. */
    bool has_constants;
    int64_t busy_samples, busy_ns;
    struct record_sample sum; /* Not yet written, unless its `end_ns` is 0. */
};

void recorder_add(struct recorder *recorder, const struct record_sample *sample);

/* For a sample of which only the times are sound. */
void recorder_add_unknown(struct recorder *recorder, const struct record_sample *sample);

/* Ends the present run of samples. Time from there on is a gap with this cause. */
void recorder_interrupt(struct recorder *recorder, enum gap_cause cause);

/* Writes the gap that reaches up to `time_ns`, if there is one. */
void recorder_close_gap(struct recorder *recorder, int64_t time_ns);
