#include "analyzer/rules/bottleneck.h"

/* Good kernels get about this near to a unit's peak. */
#define SATURATED_PCT 80
/* A kernel whose busiest unit is below this is held by something that no counter here sees. */
#define IDLE_PCT 25
/* L2's peak is that of its tags. Its data ports move 5,120 bytes a cycle, where those take 9,024.
 */
#define L2_PORT_SHARE 0.57

static double busiest_pct(const struct measurement *measurement, struct relief relief) {
    const struct {
        enum metric metric;
        double relief, reach;
    } units[] = {
        {METRIC_DRAM_PCT, relief.dram, 1},   {METRIC_L2_PCT, relief.l2, L2_PORT_SHARE},
        {METRIC_L1_PCT, relief.l1, 1},       {METRIC_SHARED_PCT, relief.shared, 1},
        {METRIC_ISSUE_PCT, relief.issue, 1}, {METRIC_COMPUTE_PCT, relief.arithmetic, 1},
    };
    double pct = 0;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        pct = fmax(pct, measurement->metrics[units[i].metric].value / units[i].reach *
                            (1 - fmin(fmax(units[i].relief, 0), 1)));
    return pct;
}

/* Below saturation a kernel also waits for latency, which the relief leaves as it is. The fuller
 * its SMs, the more of that they hide. */
double bottleneck_saving(const struct measurement *measurement, struct relief relief) {
    double before = busiest_pct(measurement, (struct relief){0});
    double occupancy = fmax(measurement->metrics[METRIC_ACHIEVED_OCCUPANCY].value, 0) / 100;
    double whole = fmax(before, fmax(SATURATED_PCT * (1 - occupancy), IDLE_PCT));
    return (before - busiest_pct(measurement, relief)) / whole;
}

double parallel_saving(const struct measurement *measurement, double factor) {
    return 1 - fmax(1 / factor, busiest_pct(measurement, (struct relief){0}) / SATURATED_PCT);
}
