/* Ceilings, and what bounds a kernel. */
#pragma once

#include <stdbool.h>

/* X(identifier, key, title) */
#define CEILINGS(X)                                      \
    X(CEILING_DRAM, "dram", "DRAM")                      \
    X(CEILING_L2, "l2", "L2")                            \
    X(CEILING_FP16, "fp16", "FP16")                      \
    X(CEILING_FP32, "fp32", "FP32")                      \
    X(CEILING_FP64, "fp64", "FP64")                      \
    X(CEILING_TENSOR_FP16, "tensor_fp16", "Tensor FP16") \
    X(CEILING_TENSOR_BF16, "tensor_bf16", "Tensor BF16") \
    X(CEILING_TENSOR_TF32, "tensor_tf32", "Tensor TF32") \
    X(CEILING_TENSOR_FP8, "tensor_fp8", "Tensor FP8")    \
    X(CEILING_TENSOR_FP64, "tensor_fp64", "Tensor FP64") \
    X(CEILING_TENSOR_INT8, "tensor_int8", "Tensor INT8")

/* DRAM and L2 are in bytes a second. From CEILING_FIRST_COMPUTE on, operations a second. */
enum ceiling {
#define X(id, key, title) id,
    CEILINGS(X)
#undef X
        CEILING_COUNT,
    CEILING_FIRST_COMPUTE = CEILING_FP16,
    CEILING_FIRST_TENSOR = CEILING_TENSOR_FP16,
};

extern const char *const ceiling_keys[CEILING_COUNT];
extern const char *const ceiling_titles[CEILING_COUNT];

/* Latency means that no unit is near its peak. */
enum bound { BOUND_UNKNOWN, BOUND_MEMORY, BOUND_COMPUTE, BOUND_LATENCY, BOUND_COUNT };

/* NULL, "memory", "compute" and "latency". */
extern const char *const bound_words[BOUND_COUNT];

struct roofline {
    double ceilings[CEILING_COUNT]; /* At the clocks of this launch. NAN if unknown. */
    enum ceiling precision;         /* The arithmetic that takes most time, or FP32 if none. */
    enum bound bound;
    const char *busiest_unit; /* Such as "DRAM" or "FP64". NULL if the bound is unknown. */
    double busiest_pct;       /* How near that unit is to its peak. */
    /* Its point on the chart: operations a second, and for each DRAM and L2 byte. Samples count no
     * operations, so there the point is the most that the busiest pipe could have done. */
    double flop_rate, intensity, l2_intensity;
    bool is_upper_bound;
};

struct kernel_set;
struct device;

/* From the longest measurement on the device that gives each, else what its attributes give, else
 * NAN. The device is one of the set's, unless the set is all zeros. */
void roofline_device_ceilings(const struct kernel_set *set, const struct device *device,
                              double ceilings[CEILING_COUNT]);
