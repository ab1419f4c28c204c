/* The counters of one amount of work, gathered from one launch or from several. */
#pragma once

#include <stdbool.h>

#include "common/counters.h"
#include "common/record.h"

/* A launch that was counted. */
struct counted_launch {
    uint32_t correlation, ordinal, shape;
    int64_t duration_ns;
};

/* What the profiler read. NAN where it has no value. */
struct reading {
    double values[COUNTER_COUNT];
    const bool *offered; /* Which counters the chip has. */
};

static inline bool counter_is_clock(enum counter counter) {
    return counter == COUNTER_SM_CLOCK || counter == COUNTER_L2_CLOCK ||
           counter == COUNTER_DRAM_CLOCK;
}

/* All zeros is an empty one. */
struct measurement {
    uint32_t id;
    struct counted_launch lead;
    const bool *offered;
    bool has[COUNTER_COUNT];
    struct measured_value values[COUNTER_COUNT];
};

/* Takes the values that it lacks, and writes the measurement. */
void measurement_add(struct measurement *measurement, const struct reading *reading,
                     const struct counted_launch *launch);

/* Whether counters that the kernel needs are missing. */
bool measurement_needs_hardware(const struct measurement *measurement);
bool measurement_needs_patching(const struct measurement *measurement);

/* Whether a patched launch, which has no true duration to go by, did this measurement's work. */
bool measurement_has_same_work(const struct measurement *measurement, const struct reading *patched,
                               uint64_t warps);
