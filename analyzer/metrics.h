/* The metrics: what `kernel_metrics` holds, and how each follows from the raw counters. */
#pragma once

#include "analyzer/units.h"

/* Values are for one launch. Names, formulas and explanations are in `metric_table`. */
enum metric {
    METRIC_THEORETICAL_OCCUPANCY,
    METRIC_ACHIEVED_OCCUPANCY,
    METRIC_LOAD_SECTORS_PER_REQUEST,
    METRIC_STORE_SECTORS_PER_REQUEST,
    METRIC_LOAD_EFFICIENCY,
    METRIC_STORE_EFFICIENCY,
    METRIC_LOAD_USED_BYTES,
    METRIC_LOAD_MOVED_BYTES,
    METRIC_STORE_USED_BYTES,
    METRIC_STORE_MOVED_BYTES,
    METRIC_BANK_CONFLICTS,
    METRIC_BANK_CONFLICT_PCT, /* Of shared-memory wavefronts. */
    METRIC_ACTIVE_THREADS,
    METRIC_SPILL_BYTES, /* Local-memory traffic. */
    METRIC_L1_HIT,
    METRIC_L2_HIT,
    METRIC_L1_BYTES,
    METRIC_L2_BYTES,
    METRIC_DRAM_READ_BYTES,
    METRIC_DRAM_WRITE_BYTES,
    METRIC_DRAM_BYTES,
    METRIC_INSTRUCTIONS,
    METRIC_FLOPS_FP16,
    METRIC_FLOPS_FP32,
    METRIC_FLOPS_FP64,
    METRIC_FLOPS_TENSOR,
    METRIC_FLOPS,
    METRIC_INTENSITY,
    METRIC_L2_INTENSITY,
    METRIC_FLOP_RATE,
    METRIC_DRAM_RATE,
    METRIC_L2_RATE,
    /* How much of the launch's time each unit would need at its peak. */
    METRIC_DRAM_PCT,
    METRIC_L2_PCT,
    METRIC_L1_PCT,
    METRIC_SHARED_PCT,
    METRIC_ISSUE_PCT,
    METRIC_TENSOR_ACTIVE,
    METRIC_FMA_PIPE,
    METRIC_FP64_PIPE,
    METRIC_COMPUTE_PCT,
    METRIC_ROOF_PCT, /* The largest of compute, DRAM and L2. */
    METRIC_COUNT
};

struct metric_inputs;

struct metric_info {
    const char *name;
    const char *title;
    enum unit unit;
    const char *formula_text; /* In the keys of the counters and the names of other metrics. */
    const char *explanation;  /* For someone who has just learned what a warp is. */
    double (*formula)(const struct metric_inputs *inputs);
    /* Why it can be missing though its counters are there, such as "no L1 traffic". */
    const char *undefined;
};

extern const struct metric_info metric_table[METRIC_COUNT];

/* METRIC_COUNT if there is none of that name. Letter case is free. */
enum metric metric_find(const char *name);
