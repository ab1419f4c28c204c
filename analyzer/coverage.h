/* The GPU time that no measurement stands for, and why. */
#pragma once

#include "analyzer/kernels.h"

/* Launches of one shape, or for one reason. It points into the kernel set. */
struct skipped {
    const struct shape *shape; /* For a reason, the shape with most skipped time. */
    const char *reason;
    double launches, total_ns;
};

struct coverage {
    double measured_pct;                 /* Of all kernel time. NAN if there is none. */
    VEC(struct skipped) shapes, reasons; /* Most GPU time first. */
    bool wants_sampling; /* Most kernel time was skipped for reasons that sampling is free of. */
};

struct coverage coverage_of(const struct kernel_set *set);
void coverage_release(struct coverage *coverage);
