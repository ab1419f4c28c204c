#include "collector/programs/sampler/recorder.h"

#include <math.h>

#include "common/clock.h"

enum {
    WHOLE_SAMPLES = 120000, /* Busy samples that are all kept. */
    STRETCH_SAMPLES = 1024,
    KEEP_ONE_STRETCH_IN = 8,
};

#define MAX_SUM_NS (10 * NS_PER_MS)
/* The end of a sample is the start of the next, but for the rounding of clocks. */
#define MIN_GAP_NS (20 * NS_PER_US)
/* Writing the samples out is itself some traffic. */
#define IDLE_BYTES_PER_NS 0.5F

static bool is_idle(const struct record_sample *sample) {
    const float *amounts = sample->amounts;
    return amounts[CHANNEL_SM_ACTIVE] == 0 &&
           amounts[CHANNEL_DRAM_READ] + amounts[CHANNEL_DRAM_WRITE] <
               IDLE_BYTES_PER_NS * (float)(sample->end_ns - sample->start_ns);
}

static void write_sample(struct recorder *recorder, const struct record_sample *sample) {
    spool_writer_put(recorder->spool, RECORD_SAMPLE, sample, sizeof *sample, NULL, 0);
}

static void write_sum(struct recorder *recorder) {
    if (recorder->sum.end_ns)
        write_sample(recorder, &recorder->sum);
    recorder->sum.end_ns = 0;
}

static void add_to_sum(struct recorder *recorder, const struct record_sample *sample, int set) {
    struct record_sample *sum = &recorder->sum;
    if (set != sum->metric_set || sample->end_ns - sum->start_ns > MAX_SUM_NS)
        write_sum(recorder);
    if (!sum->end_ns) {
        *sum = *sample;
        sum->metric_set = set;
        return;
    }
    sum->end_ns = sample->end_ns;
    for (int channel = 0; channel < CHANNEL_COUNT; channel++)
        sum->amounts[channel] += sample->amounts[channel];
}

static void cover(struct recorder *recorder, const struct record_sample *sample) {
    recorder_close_gap(recorder, sample->start_ns);
    recorder->covered_ns = sample->end_ns;
    recorder->gap_cause = GAP_OVERFLOW;
}

void recorder_add_unknown(struct recorder *recorder, const struct record_sample *sample) {
    cover(recorder, sample);
    struct record_sample unknown = *sample;
    unknown.metric_set = METRIC_SET_NONE;
    for (int channel = 0; channel < CHANNEL_COUNT; channel++)
        unknown.amounts[channel] = NAN;
    write_sum(recorder);
    write_sample(recorder, &unknown);
}

void recorder_add(struct recorder *recorder, const struct record_sample *sample) {
    cover(recorder, sample);
    if (is_idle(sample)) {
        add_to_sum(recorder, sample, sample->metric_set);
        return;
    }
    recorder->busy_ns += sample->end_ns - sample->start_ns;
    int64_t number = recorder->busy_samples++;
    if (number >= WHOLE_SAMPLES && number / STRETCH_SAMPLES % KEEP_ONE_STRETCH_IN) {
        add_to_sum(recorder, sample, METRIC_SET_NONE);
        return;
    }
    write_sum(recorder);
    write_sample(recorder, sample);
}

void recorder_interrupt(struct recorder *recorder, enum gap_cause cause) {
    write_sum(recorder);
    recorder->gap_cause = cause;
}

void recorder_close_gap(struct recorder *recorder, int64_t time_ns) {
    if (time_ns - recorder->covered_ns < MIN_GAP_NS)
        return;
    write_sum(recorder);
    struct record_sample_gap gap = {
        .cause = recorder->gap_cause, .start_ns = recorder->covered_ns, .end_ns = time_ns};
    spool_writer_put(recorder->spool, RECORD_SAMPLE_GAP, &gap, sizeof gap, NULL, 0);
    recorder->covered_ns = time_ns;
}
