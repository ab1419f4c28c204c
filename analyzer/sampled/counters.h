/* Turns the amounts of a class into the counters of common/counters.h. */
#pragma once

#include "analyzer/capture.h"
#include "analyzer/sampled/estimate.h"
#include "common/counters.h"

struct sampled_counters {
    struct estimate values[COUNTER_COUNT]; /* NAN for what the samples cannot determine. */
};

/* `duration_ns` is the time in which the class's kernels ran, in one launch or run. */
struct sampled_counters sampled_counters_of(const struct class_estimates *estimates,
                                            double duration_ns, const struct device *device);

/* Whether they have the values that the reports need most: occupancy and DRAM traffic. */
bool sampled_counters_suffice(const struct sampled_counters *counters);
