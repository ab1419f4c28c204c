/* The model behind the savings of kernel rules: a kernel takes as long as its busiest unit needs.
 */
#pragma once

#include "analyzer/rules/rule.h"

#define WARP_THREADS 32
#define SECTOR_BYTES 32

/* For each unit, the share of its work that a fix removes. */
struct relief {
    double dram, l2, l1, shared, issue, arithmetic;
};

/* The share of the kernel's time that the relief saves. */
double bottleneck_saving(const struct measurement *measurement, struct relief relief);

/* The share of its time saved by running `factor` times as many warps at once, which helps only
 * until some unit is saturated. */
double parallel_saving(const struct measurement *measurement, double factor);

/* NAN if it is missing. */
static inline double metric_of(const struct kernel_case *kernel, enum metric metric) {
    return kernel->measurement->metrics[metric].value;
}
