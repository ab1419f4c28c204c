#include "analyzer/metric_inputs.h"
#include "common/clock.h"

/* A unit that is at least this near its peak bounds the kernel. */
static const double BOUND_PCT = 50;
/* A half-precision instruction works on a packed pair. */
enum { HALF_LANES = 2, FMA_OPERATIONS = 2 };

const char *const ceiling_keys[CEILING_COUNT] = {
#define X(id, key, title) key,
    CEILINGS(X)
#undef X
};

const char *const ceiling_titles[CEILING_COUNT] = {
#define X(id, key, title) title,
    CEILINGS(X)
#undef X
};

const char *const bound_words[BOUND_COUNT] = {NULL, "memory", "compute", "latency"};

/* The ceiling is peak × clock × peak_weight. Its work is the weighted sum of the terms. */
static const struct {
    enum counter peak, clock;
    int peak_weight;
    struct {
        enum counter counter;
        int weight;
    } terms[3];
} sources[CEILING_COUNT] = {
#define SCALAR(type, lanes)                             \
    [CEILING_##type] = {COUNTER_##type##_FMA_PEAK,      \
                        COUNTER_SM_CLOCK,               \
                        (lanes)*FMA_OPERATIONS,         \
                        {{COUNTER_##type##_ADD, lanes}, \
                         {COUNTER_##type##_MUL, lanes}, \
                         {COUNTER_##type##_FMA, (lanes)*FMA_OPERATIONS}}}
#define SIMPLE(type) \
    [CEILING_##type] = {COUNTER_##type##_PEAK, COUNTER_SM_CLOCK, 1, {{COUNTER_##type, 1}}}
    [CEILING_DRAM] = {COUNTER_DRAM_PEAK,
                      COUNTER_DRAM_CLOCK,
                      1,
                      {{COUNTER_DRAM_READ, 1}, {COUNTER_DRAM_WRITE, 1}}},
    [CEILING_L2] = {COUNTER_L2_PEAK, COUNTER_L2_CLOCK, 1, {{COUNTER_L2_BYTES, 1}}},
    SCALAR(FP16, HALF_LANES),
    SCALAR(FP32, 1),
    SCALAR(FP64, 1),
    SIMPLE(TENSOR_FP16),
    SIMPLE(TENSOR_BF16),
    SIMPLE(TENSOR_TF32),
    SIMPLE(TENSOR_FP8),
    SIMPLE(TENSOR_FP64),
    SIMPLE(TENSOR_INT8),
};

double ceiling_work(const struct metric_inputs *inputs, enum ceiling ceiling) {
    double work = 0;
    for (size_t i = 0; i < COUNT_OF(sources->terms) && sources[ceiling].terms[i].weight; i++)
        work +=
            sources[ceiling].terms[i].weight * inputs->counters[sources[ceiling].terms[i].counter];
    return work;
}

/* Of the ceilings, a device's attributes give only DRAM's, which moves data twice a cycle. */
static double attribute_rate(const struct device *device, enum ceiling ceiling) {
    double rate = 2 * 1e3 * device->memory_clock_khz * device->memory_bus_bits / 8;
    return ceiling == CEILING_DRAM && rate > 0 ? rate : NAN;
}

double ceiling_rate(const struct metric_inputs *inputs, enum ceiling ceiling) {
    const struct device *device = inputs->shape->device;
    double clock_hz = inputs->counters[sources[ceiling].clock];
    double rate = inputs->counters[sources[ceiling].peak] * sources[ceiling].peak_weight * clock_hz;
    return rate > 0 ? rate : attribute_rate(device, ceiling);
}

double ceiling_pct(const struct metric_inputs *inputs, enum ceiling ceiling) {
    return percent(ceiling_work(inputs, ceiling),
                   ceiling_rate(inputs, ceiling) * inputs->duration_ns / NS_PER_S);
}

static enum ceiling counted_precision(const struct metric_inputs *inputs) {
    enum ceiling precision = CEILING_FP32;
    double most = 0;
    for (enum ceiling type = CEILING_FIRST_COMPUTE; type < CEILING_COUNT; type++) {
        double pct = ceiling_pct(inputs, type);
        if (pct > most) {
            most = pct;
            precision = type;
        }
    }
    return precision;
}

/* Samples do not tell tensor types apart, so the bound is that of the fastest one known. */
static enum ceiling sampled_precision(const struct measurement *measurement) {
    double pct = measurement->metrics[METRIC_COMPUTE_PCT].value;
    if (!(pct > 0) || pct == measurement->metrics[METRIC_FMA_PIPE].value)
        return CEILING_FP32;
    if (pct == measurement->metrics[METRIC_FP64_PIPE].value)
        return CEILING_FP64;
    const double *rates = measurement->roofline.ceilings;
    enum ceiling fastest = CEILING_FIRST_TENSOR;
    for (enum ceiling type = CEILING_FIRST_TENSOR; type < CEILING_COUNT; type++)
        if (rates[type] > fmax(0, rates[fastest]))
            fastest = type;
    return fastest;
}

static void place_point(struct measurement *measurement, const struct metric_inputs *inputs) {
    struct roofline *roofline = &measurement->roofline;
    const struct quantity *metrics = measurement->metrics;
    roofline->is_upper_bound =
        !quantity_known(metrics[METRIC_FLOPS]) && quantity_known(metrics[METRIC_COMPUTE_PCT]);
    if (!roofline->is_upper_bound) {
        roofline->precision = counted_precision(inputs);
        roofline->flop_rate = metrics[METRIC_FLOP_RATE].value;
    } else {
        roofline->precision = sampled_precision(measurement);
        roofline->flop_rate =
            metrics[METRIC_COMPUTE_PCT].value / 100 * roofline->ceilings[roofline->precision];
    }
    roofline->intensity = ratio(roofline->flop_rate, metrics[METRIC_DRAM_RATE].value);
    roofline->l2_intensity = ratio(roofline->flop_rate, metrics[METRIC_L2_RATE].value);
}

static void judge_bound(struct measurement *measurement) {
    struct roofline *roofline = &measurement->roofline;
    const struct quantity *metrics = measurement->metrics;
    bool type_is_unknown = roofline->is_upper_bound && roofline->precision >= CEILING_FIRST_TENSOR;
    const char *precision = type_is_unknown ? "tensor" : ceiling_titles[roofline->precision];
    /* Arithmetic takes issue slots too. Where it is itself near its peak, it is the one to name. */
    bool issues_arithmetic = metrics[METRIC_COMPUTE_PCT].value >= BOUND_PCT;
    const struct {
        enum metric metric;
        enum bound bound;
        const char *name;
    } units[] = {
        {METRIC_DRAM_PCT, BOUND_MEMORY, ceiling_titles[CEILING_DRAM]},
        {METRIC_L2_PCT, BOUND_MEMORY, ceiling_titles[CEILING_L2]},
        {METRIC_L1_PCT, BOUND_MEMORY, "L1"},
        {METRIC_SHARED_PCT, BOUND_MEMORY, "shared"},
        {METRIC_COMPUTE_PCT, BOUND_COMPUTE, precision},
        {METRIC_FP64_PIPE, BOUND_COMPUTE, ceiling_titles[CEILING_FP64]},
        {METRIC_ISSUE_PCT, BOUND_COMPUTE, "issue"},
    };
    size_t busiest = 0;
    for (size_t i = 1; i < COUNT_OF(units); i++)
        if (metrics[units[i].metric].value > fmax(0, metrics[units[busiest].metric].value))
            busiest = i;
    bool names_arithmetic = units[busiest].metric == METRIC_ISSUE_PCT && issues_arithmetic;
    double pct = metrics[names_arithmetic ? METRIC_COMPUTE_PCT : units[busiest].metric].value;

    /* To blame latency, DRAM, shared memory and the SMs must all have been seen to idle. */
    bool saw_all =
        quantity_known(metrics[METRIC_DRAM_PCT]) && quantity_known(metrics[METRIC_SHARED_PCT]) &&
        (quantity_known(metrics[METRIC_COMPUTE_PCT]) || quantity_known(metrics[METRIC_ISSUE_PCT]));
    roofline->bound = pct >= BOUND_PCT ? units[busiest].bound
                      : saw_all        ? BOUND_LATENCY
                                       : BOUND_UNKNOWN;
    roofline->busiest_unit = !roofline->bound   ? NULL
                             : names_arithmetic ? precision
                                                : units[busiest].name;
    roofline->busiest_pct = roofline->bound ? pct : NAN;
}

void roofline_evaluate(struct measurement *measurement) {
    struct metric_inputs inputs = metric_inputs_of(measurement);
    for (enum ceiling ceiling = 0; ceiling < CEILING_COUNT; ceiling++)
        measurement->roofline.ceilings[ceiling] = ceiling_rate(&inputs, ceiling);
    place_point(measurement, &inputs);
    judge_bound(measurement);
}

/* A device's ceilings, each with the duration of the launch that gave it. */
struct device_ceilings {
    double rates[CEILING_COUNT], durations_ns[CEILING_COUNT];
};

static struct device_ceilings *ceilings_of(const struct kernel_set *set,
                                           const struct device *device) {
    if (!set->ceilings || device == &unknown_device)
        return NULL;
    return &set->ceilings[device - set->capture->devices.items];
}

void roofline_gather_ceilings(struct kernel_set *set) {
    set->ceilings = NEW(struct device_ceilings, set->capture->devices.count);
    VEC_FOREACH (item, &set->measurements) {
        const struct measurement *measurement = *item;
        struct device_ceilings *best = ceilings_of(set, measurement->shape->device);
        for (enum ceiling ceiling = 0; best && ceiling < CEILING_COUNT; ceiling++) {
            double rate = measurement->roofline.ceilings[ceiling];
            /* The longer the launch, the more exactly its clocks were measured. */
            if (rate > 0 && measurement->duration_ns > best->durations_ns[ceiling]) {
                best->durations_ns[ceiling] = measurement->duration_ns;
                best->rates[ceiling] = rate;
            }
        }
    }
}

void roofline_device_ceilings(const struct kernel_set *set, const struct device *device,
                              double ceilings[CEILING_COUNT]) {
    const struct device_ceilings *best = ceilings_of(set, device);
    for (enum ceiling ceiling = 0; ceiling < CEILING_COUNT; ceiling++)
        ceilings[ceiling] = best && best->rates[ceiling] > 0 ? best->rates[ceiling]
                                                             : attribute_rate(device, ceiling);
}
