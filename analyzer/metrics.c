/* Evaluates the table of metrics, with errors and reasons. */
#include "analyzer/metric_inputs.h"

static const char NOT_IN_SAMPLES[] = "the samples cannot determine it";
static const char NOT_COLLECTED[] = "its counters were not collected";

enum metric metric_find(const char *name) {
    enum metric metric = 0;
    while (metric < METRIC_COUNT && strcasecmp(name, metric_table[metric].name) != 0)
        metric++;
    return metric;
}

/* The compiler loads constants with half-precision multiply-adds, which the counters cannot tell
 * from arithmetic. They come alone, and made up at most 3.5% of the instructions of the samples and
 * of PyTorch's kernels; in a kernel as short as a SAXPY, a single one is more. */
static bool half_fmas_are_moves(const double *counters) {
    double others = 0;
    static const enum counter wider[] = {COUNTER_FP32_ADD, COUNTER_FP32_MUL, COUNTER_FP32_FMA,
                                         COUNTER_FP64_ADD, COUNTER_FP64_MUL, COUNTER_FP64_FMA};
    for (size_t i = 0; i < COUNT_OF(wider); i++)
        others += counters[wider[i]];
    double pct = percent(counters[COUNTER_FP16_FMA], counters[COUNTER_THREAD_INSTRUCTIONS]);
    return counters[COUNTER_FP16_ADD] + counters[COUNTER_FP16_MUL] == 0 &&
           pct < (others > 0 ? 10 : 4);
}

struct metric_inputs metric_inputs_of(const struct measurement *measurement) {
    struct metric_inputs inputs = {measurement->shape, measurement->duration_ns};
    memcpy(inputs.counters, measurement->counters, sizeof inputs.counters);
    if (!(inputs.counters[COUNTER_SM_CLOCK] > 0))
        inputs.counters[COUNTER_SM_CLOCK] = 1e3 * measurement->shape->device->sm_clock_khz;
    if (half_fmas_are_moves(inputs.counters))
        inputs.counters[COUNTER_FP16_FMA] = 0;
    return inputs;
}

/* Moves each counter to either end of its interval in turn. The effects add up, since the errors
 * of counters that were solved from the same samples need not be independent. */
static void propagate_errors(struct measurement *measurement, struct metric_inputs *inputs) {
    for (int counter = 0; counter < COUNTER_COUNT; counter++) {
        double value = inputs->counters[counter], error = measurement->counter_errors[counter];
        for (int metric = 0; error > 0 && metric < METRIC_COUNT; metric++) {
            struct quantity *quantity = &measurement->metrics[metric];
            if (!quantity_known(*quantity))
                continue;
            inputs->counters[counter] = value + error;
            double above = metric_table[metric].formula(inputs);
            inputs->counters[counter] = fmax(0, value - error);
            double below = metric_table[metric].formula(inputs);
            /* A divisor that may be zero leaves the ratio unbounded. */
            quantity->error +=
                isnan(below) ? INFINITY
                             : fmax(fabs(above - quantity->value), fabs(below - quantity->value));
        }
        inputs->counters[counter] = value;
    }
}

void metrics_evaluate(struct measurement *measurement) {
    struct metric_inputs inputs = metric_inputs_of(measurement);
    /* What has a value once no counter is zero lacks no counter: it is undefined. */
    struct metric_inputs nonzero = inputs;
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        nonzero.counters[counter] += counter != COUNTER_TENSOR_ACTIVE;

    const char *absent = measurement->method == METHOD_SAMPLED
                             ? NOT_IN_SAMPLES
                             : measurement->shape->skip_reason ?: NOT_COLLECTED;
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        const struct metric_info *info = &metric_table[metric];
        struct quantity quantity = {info->formula(&inputs), 0, measurement->method};
        if (!isfinite(quantity.value)) {
            bool is_undefined = info->undefined && isfinite(info->formula(&nonzero));
            quantity = (struct quantity){NAN, .missing = is_undefined ? info->undefined : absent};
        }
        measurement->metrics[metric] = quantity;
    }
    propagate_errors(measurement, &inputs);
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        if (isinf(measurement->metrics[metric].error))
            measurement->metrics[metric] = (struct quantity){NAN, .missing = NOT_IN_SAMPLES};
    measurement->metrics[METRIC_THEORETICAL_OCCUPANCY] =
        shape_metric(measurement->shape, METRIC_THEORETICAL_OCCUPANCY);
}
