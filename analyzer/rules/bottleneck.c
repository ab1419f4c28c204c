#include "analyzer/rules/bottleneck.h"

/* Good kernels get about this near to a unit's peak. */
#define SATURATED_PCT 80

static double busiest_pct(const struct measurement *measurement, struct relief relief) {
    const struct {
        enum metric metric;
        double relief;
    } units[] = {
        {METRIC_DRAM_PCT, relief.dram},   {METRIC_L2_PCT, relief.l2},
        {METRIC_L1_PCT, relief.l1},       {METRIC_SHARED_PCT, relief.shared},
        {METRIC_ISSUE_PCT, relief.issue}, {METRIC_COMPUTE_PCT, relief.arithmetic},
    };
    double pct = 0;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        pct = fmax(pct, measurement->metrics[units[i].metric].value *
                            (1 - fmin(fmax(units[i].relief, 0), 1)));
    return pct;
}

/* Far below saturation the kernel also waits for latency, which the relief leaves as it is. */
double bottleneck_saving(const struct measurement *measurement, struct relief relief) {
    double before = busiest_pct(measurement, (struct relief){0});
    return (before - busiest_pct(measurement, relief)) / fmax(before, SATURATED_PCT);
}

double parallel_saving(const struct measurement *measurement, double factor) {
    return 1 - fmax(1 / factor, busiest_pct(measurement, (struct relief){0}) / SATURATED_PCT);
}
