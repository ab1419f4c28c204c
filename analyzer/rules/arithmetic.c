/* Rules on which of the GPU's units a kernel does its arithmetic with. */
#include "analyzer/rules/bottleneck.h"

/* What a plain use of the tensor cores reaches of their peak. */
#define TENSOR_REACH 0.25

struct verdict rule_fp64(const struct kernel_case *kernel) {
    const struct measurement *measurement = kernel->measurement;
    double pipe_pct = metric_of(kernel, METRIC_FP64_PIPE);
    double speedup = measurement->shape->device->fp32_to_fp64_ratio;
    if (!(pipe_pct > 0 && pipe_pct >= 0.9 * metric_of(kernel, METRIC_COMPUTE_PCT) && speedup > 1))
        return NO_FLAW;
    return (struct verdict){
        bottleneck_saving(measurement, (struct relief){.arithmetic = 1 - 1 / speedup}),
        text_format("Double precision keeps the FP64 units %s busy, and this GPU does single "
                    "precision %.0f times as fast.",
                    FORMATTED(UNIT_PERCENT, pipe_pct), speedup),
        kernel->library
            ? text_format("If 7 digits are enough, give %s 32-bit floats.", kernel->library)
            : text_copy("If 7 digits are enough, use float throughout, with literals such as 1.0f "
                        "and functions such as sqrtf."),
    };
}

/* A matrix product or a convolution is nearly all multiply-adds, of operands that it reads again
 * and again from near the SM. */
static bool is_product(const struct kernel_case *kernel, double flops) {
    const double *counters = kernel->measurement->counters;
    double multiply_adds = counters[COUNTER_FP32_FMA] + 2 * counters[COUNTER_FP16_FMA];
    double operand_reads = counters[COUNTER_LOAD_REQUESTS] + counters[COUNTER_SHARED_WAVEFRONTS];
    if (kernel->library)
        return strcasestr(kernel->measurement->shape->kernel->name, "gemm");
    return 2 * multiply_adds >= 0.9 * flops &&
           multiply_adds >= counters[COUNTER_THREAD_INSTRUCTIONS] / 16 &&
           metric_of(kernel, METRIC_INTENSITY) >= 16 &&
           operand_reads >= multiply_adds / WARP_THREADS / 32 &&
           operand_reads >= 16 * counters[COUNTER_STORE_REQUESTS];
}

struct verdict rule_no_tensor_cores(const struct kernel_case *kernel) {
    const struct measurement *measurement = kernel->measurement;
    const struct roofline *roofline = &measurement->roofline;
    double flops = metric_of(kernel, METRIC_FLOPS), rate = roofline->flop_rate;
    if (metric_of(kernel, METRIC_FLOPS_TENSOR) > 0 || !(rate > 0) ||
        roofline->precision > CEILING_FP32 || !is_product(kernel, flops))
        return NO_FLAW;
    /* Their peak is known only if some kernel used them. Since Volta it is at least 8 times FP32's.
     */
    double peak =
        fmax(roofline->ceilings[CEILING_TENSOR_FP16], 8 * roofline->ceilings[CEILING_FP32]);
    double left = fmax(rate / (TENSOR_REACH * peak), metric_of(kernel, METRIC_DRAM_PCT) / 100);
    /* A grid that cannot fill the GPU now will not fill it then. */
    left /= fmin(shape_blocks(measurement->shape) / measurement->shape->device->sm_count, 1);
    return (struct verdict){
        1 - left,
        text_format("It works like a matrix product, at %s on the ordinary cores, while the tensor "
                    "cores stand idle.",
                    FORMATTED(UNIT_FLOPS_PER_S, rate)),
        text_copy(kernel->library
                      ? "If the precision allows, use FP16 or BF16 (torch.autocast), or allow TF32 "
                        "(torch.set_float32_matmul_precision, CUBLAS_TF32_TENSOR_OP_MATH)."
                      : "Call cuBLAS, or use nvcuda::wmma, with FP16, BF16 or TF32 inputs."),
    };
}
