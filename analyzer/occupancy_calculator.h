/* CUDA's occupancy calculator, behind types that a build without its headers has too. */
#pragma once

#include "analyzer/kernels.h"

/* All that decides how many blocks fit on an SM. It has no padding, so it can be a hash key. */
struct resources {
    const struct device *device;
    int64_t settings[KNOB_COUNT];
    int64_t carveout_pct, cache_config;
};

struct fit {
    int blocks;
    double pct; /* NAN if the calculator does not know the device, or the build has none. */
    enum limiter limiter;
};

struct fit resources_fit(const struct resources *resources);
