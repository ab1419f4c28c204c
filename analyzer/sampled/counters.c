#include "analyzer/sampled/counters.h"

#include "analyzer/kernels.h"
#include "common/clock.h"

/* A value is shown if its error is within this share of it, or within this share of the most that
 * the device could have done in the time, which still tells that a unit was nearly idle. */
static const double SHARE_OF_VALUE = 0.5, SHARE_OF_PEAK = 0.05;

static const double MAX_SLOWED = 0.25;

static struct estimate if_determined(struct estimate estimate, double peak) {
    bool is_determined =
        estimate.error <= fmax(SHARE_OF_VALUE * estimate.value, SHARE_OF_PEAK * peak);
    return is_determined ? estimate : (struct estimate){NAN, NAN};
}

static struct estimate percent_of(struct estimate part, struct estimate whole) {
    double pct = percent(part.value, whole.value);
    double error = percent(hypot(part.error, pct / 100 * whole.error), whole.value - whole.error);
    return if_determined((struct estimate){pct > 100 ? 100 : pct, error}, 100);
}

static struct estimate clock_hz(const struct class_estimates *estimates, enum channel cycles) {
    return (struct estimate){
        NS_PER_S * ratio(estimates->rate_sums[cycles], estimates->weights[cycles]), 0};
}

struct sampled_counters sampled_counters_of(const struct class_estimates *estimates,
                                            double duration_ns, const struct device *device) {
    const struct estimate *amounts = estimates->amounts;
    /* A dip of the clock that the samples cannot place is still no deeper than this. */
    struct estimate slowed = amounts[AMOUNT_SLOWED];
    if (!(slowed.error < MAX_SLOWED / 2 * duration_ns))
        slowed = (struct estimate){0, MAX_SLOWED * duration_ns};
    struct estimate clocked = {duration_ns - fmin(slowed.value, MAX_SLOWED * duration_ns),
                               slowed.error};
    double ceilings[CEILING_COUNT];
    roofline_device_ceilings(&(struct kernel_set){0}, device, ceilings);
    double dram_bytes = duration_ns / NS_PER_S * ceilings[CEILING_DRAM];
    double sm_cycles = duration_ns * 1e-6 * (double)device->sm_clock_khz * (double)device->sm_count;
    /* The peaks only set a scale, so rough ones do. */
    const struct {
        enum counter counter;
        enum channel channel;
        double peak;
    } sums[] = {
        {COUNTER_DRAM_READ, CHANNEL_DRAM_READ, dram_bytes},
        {COUNTER_DRAM_WRITE, CHANNEL_DRAM_WRITE, dram_bytes},
        {COUNTER_L2_BYTES, CHANNEL_L2, 2 * dram_bytes},
        {COUNTER_INSTRUCTIONS, CHANNEL_INSTRUCTIONS, 4 * sm_cycles},
        {COUNTER_SHARED_WAVEFRONTS, CHANNEL_WAVEFRONTS, sm_cycles},
        /* These serve only in ratios, which need them to be known for their own size. */
        {COUNTER_BANK_CONFLICTS, CHANNEL_BANK_CONFLICTS, 0},
        {COUNTER_LOAD_SECTORS, CHANNEL_LOAD_SECTORS, 0},
        {COUNTER_LOAD_REQUESTS, CHANNEL_LOAD_REQUESTS, 0},
    };
    struct sampled_counters counters;
    struct estimate *values = counters.values;
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        values[counter] = (struct estimate){NAN, NAN};
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        values[sums[i].counter] = if_determined(amounts[sums[i].channel], sums[i].peak);
    values[COUNTER_OCCUPANCY] = percent_of(amounts[CHANNEL_WARPS], amounts[CHANNEL_SM_ACTIVE]);
    values[COUNTER_TENSOR_ACTIVE] = percent_of(amounts[CHANNEL_TENSOR], clocked);
    values[COUNTER_FMA_PIPE] = percent_of(amounts[CHANNEL_FMA], clocked);
    values[COUNTER_FP64_PIPE] = percent_of(amounts[CHANNEL_FP64], clocked);
    values[COUNTER_DURATION] = (struct estimate){duration_ns, 0};
    double top_hz = clock_hz(estimates, CHANNEL_SM_CYCLES).value;
    values[COUNTER_SM_CLOCK] = (struct estimate){top_hz * clocked.value / duration_ns,
                                                 top_hz * clocked.error / duration_ns};
    values[COUNTER_L2_CLOCK] = clock_hz(estimates, CHANNEL_L2_CYCLES);
    return counters;
}

bool sampled_counters_suffice(const struct sampled_counters *counters) {
    const struct estimate *values = counters->values;
    return !isnan(values[COUNTER_OCCUPANCY].value + values[COUNTER_DRAM_READ].value +
                  values[COUNTER_DRAM_WRITE].value);
}
