/* Rules on whether a kernel gives the GPU enough to do at once. */
#include "analyzer/rules/bottleneck.h"

/* Blocks shorter than this are limited by how fast they can be started, not by where they fit. */
#define LONG_BLOCK_NS 10000

static bool has_long_blocks(const struct measurement *measurement) {
    return measurement->duration_ns / ceil(measurement->shape->occupancy.waves) >= LONG_BLOCK_NS;
}

struct verdict rule_low_occupancy(const struct kernel_case *kernel) {
    const struct measurement *measurement = kernel->measurement;
    const struct occupancy *occupancy = &measurement->shape->occupancy;
    /* Tensor-core kernels hide latency within a warp, and give up occupancy for it. */
    if (!(occupancy->theoretical_pct < 50 && occupancy->waves > 1) ||
        measurement->roofline.bound != BOUND_LATENCY || metric_of(kernel, METRIC_FLOPS_TENSOR) > 0)
        return NO_FLAW;
    AUTO_FREE char *advice = occupancy_advice(occupancy);
    return (struct verdict){
        parallel_saving(measurement, fmin(100 / occupancy->theoretical_pct, occupancy->waves)),
        text_format("It waits on latency (its busiest unit, %s, is at %s), and occupancy is held "
                    "to %s by %s.",
                    measurement->roofline.busiest_unit,
                    FORMATTED(UNIT_PERCENT, measurement->roofline.busiest_pct),
                    FORMATTED(UNIT_PERCENT, occupancy->theoretical_pct),
                    limiter_words[occupancy->limiter]),
        text_format("Fit more warps on an SM%s%s.", advice ? ": " : "", advice ?: ""),
    };
}

struct verdict rule_small_grid(const struct kernel_case *kernel) {
    const struct measurement *measurement = kernel->measurement;
    const struct shape *shape = measurement->shape;
    double blocks = shape_blocks(shape), sms = shape->device->sm_count;
    double full = sms * shape->occupancy.blocks_per_sm;
    /* Empty SMs are lost for certain; more blocks on each help only a kernel seen to wait. */
    bool waits = measurement->roofline.bound == BOUND_LATENCY;
    double factor = (waits && blocks >= sms ? full : sms) / blocks;
    if (!(factor >= 1.5) || !has_long_blocks(measurement) || (blocks >= sms && factor < 4))
        return NO_FLAW;
    return (struct verdict){
        parallel_saving(measurement, fmin(factor, measurement->duration_ns / LONG_BLOCK_NS)),
        text_format("Its grid has %s block%s, on a GPU whose %s SMs hold %s at once.",
                    FORMATTED(UNIT_COUNT, blocks), blocks == 1 ? "" : "s",
                    FORMATTED(UNIT_COUNT, sms), FORMATTED(UNIT_COUNT, full)),
        text_format("Split the work over %s blocks or more, or run several such launches at once "
                    "in streams of their own.",
                    FORMATTED(UNIT_COUNT, full)),
    };
}

static struct verdict judge_last_wave(const struct measurement *measurement) {
    const struct shape *shape = measurement->shape;
    double blocks = shape_blocks(shape), sms = shape->device->sm_count;
    double wave = round(blocks / shape->occupancy.waves), whole_waves = floor(blocks / wave);
    /* The last blocks are no quicker alone if they wait on latency, and share an SM's throughput if
     * they do not. Real kernels lie between. */
    double share = (shape->occupancy.tail_pct / 100 + 1 - blocks / (sms * ceil(blocks / sms))) / 2;
    return (struct verdict){
        parallel_saving(measurement, 1 / (1 - share)),
        text_format(
            "Its %s blocks are %s waves of %s, so the last wave leaves most of the GPU idle.",
            FORMATTED(UNIT_COUNT, blocks), FORMATTED(UNIT_NUMBER, shape->occupancy.waves),
            FORMATTED(UNIT_COUNT, wave)),
        text_format("Launch %s blocks that stride over the work, or many more and smaller ones.",
                    FORMATTED(UNIT_COUNT, whole_waves * wave)),
    };
}

struct verdict rule_long_tail(const struct kernel_case *kernel) {
    const struct measurement *measurement = kernel->measurement;
    const struct occupancy *occupancy = &measurement->shape->occupancy;
    if (!(occupancy->waves >= 1) || !has_long_blocks(measurement))
        return NO_FLAW;
    if (occupancy->tail_pct >= 20)
        return judge_last_wave(measurement);
    double achieved = metric_of(kernel, METRIC_ACHIEVED_OCCUPANCY);
    if (!(achieved < occupancy->theoretical_pct / 3) ||
        measurement->roofline.bound != BOUND_LATENCY)
        return NO_FLAW;
    return (struct verdict){
        parallel_saving(measurement, occupancy->theoretical_pct / achieved),
        text_format("It achieves an occupancy of %s where %s fits: some warps run long after the "
                    "others have finished.",
                    FORMATTED(UNIT_PERCENT, achieved),
                    FORMATTED(UNIT_PERCENT, occupancy->theoretical_pct)),
        text_copy("Even out the work of its threads: split the largest items, or hand items out "
                  "from an atomic counter."),
    };
}

/* Plenty of warps, and every unit idle: they wait for something that no counter here sees. */
struct verdict rule_stalled_warps(const struct kernel_case *kernel) {
    const struct measurement *measurement = kernel->measurement;
    double achieved = metric_of(kernel, METRIC_ACHIEVED_OCCUPANCY);
    if (measurement->roofline.bound != BOUND_LATENCY ||
        !(achieved >= 50 && measurement->roofline.busiest_pct < 15 &&
          measurement->shape->occupancy.waves >= 1) ||
        !has_long_blocks(measurement))
        return NO_FLAW;
    return (struct verdict){
        parallel_saving(measurement, 4),
        text_format("Its warps mostly wait: at an occupancy of %s, its busiest unit, %s, is at %s.",
                    FORMATTED(UNIT_PERCENT, achieved), measurement->roofline.busiest_unit,
                    FORMATTED(UNIT_PERCENT, measurement->roofline.busiest_pct)),
        text_copy("If it makes atomic updates to few addresses, sum within each block in shared "
                  "memory first; otherwise break the chain of loads or barriers that it waits on."),
    };
}
