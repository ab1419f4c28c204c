/* What the formulas of the metrics and of the roofline share. */
#pragma once

#include "analyzer/kernels.h"

/* An absent counter is NAN, so a formula that needs it gives NAN too. */
struct metric_inputs {
    const struct shape *shape;
    double duration_ns;
    double counters[COUNTER_COUNT];
};

/* An SM clock that was not measured is taken to be the device's top one, and half-precision
 * instructions that only load constants are left out. */
struct metric_inputs metric_inputs_of(const struct measurement *measurement);

/* Fill in a measurement's metrics, and then its roofline. */
void metrics_evaluate(struct measurement *measurement);
void roofline_evaluate(struct measurement *measurement);
/* Once every measurement is evaluated. */
void roofline_gather_ceilings(struct kernel_set *set);

/* The bytes or operations that a launch puts against a ceiling, and the ceiling's own rate. */
double ceiling_work(const struct metric_inputs *inputs, enum ceiling ceiling);
double ceiling_rate(const struct metric_inputs *inputs, enum ceiling ceiling);
/* The share of the launch's time that this work would take at that rate. */
double ceiling_pct(const struct metric_inputs *inputs, enum ceiling ceiling);
