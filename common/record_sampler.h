/* The spool records of gpuprof-sampler. One spool is about one GPU. */
#pragma once

#include "common/record.h"

#define RECORD_SAMPLED_DEVICE (RECORD_FIRST_SAMPLER + 0)
#define RECORD_SAMPLE (RECORD_FIRST_SAMPLER + 1)
#define RECORD_SAMPLE_GAP (RECORD_FIRST_SAMPLER + 2)
#define RECORD_DEVICE_CONSTANT (RECORD_FIRST_SAMPLER + 3)
#define RECORD_DEVICE_READING (RECORD_FIRST_SAMPLER + 4)

/* What a sample can hold. Each is an amount, so samples add up. An `_ns` amount is the time that
 * the whole device would take for that work at its peak rate.
 * X(identifier, column of `device_samples`) */
#define CHANNELS(X)                                    \
    X(CHANNEL_SM_ACTIVE, "sm_active_ns")               \
    X(CHANNEL_WARPS, "warps_ns")                       \
    X(CHANNEL_DRAM_READ, "dram_read_bytes")            \
    X(CHANNEL_DRAM_WRITE, "dram_write_bytes")          \
    X(CHANNEL_L2, "l2_bytes")                          \
    X(CHANNEL_PCIE_READ, "pcie_read_bytes")            \
    X(CHANNEL_PCIE_WRITE, "pcie_write_bytes")          \
    X(CHANNEL_SM_CYCLES, "sm_cycles")                  \
    X(CHANNEL_L2_CYCLES, "l2_cycles")                  \
    X(CHANNEL_TENSOR, "tensor_ns")                     \
    X(CHANNEL_FMA, "fma_ns")                           \
    X(CHANNEL_FP64, "fp64_ns")                         \
    X(CHANNEL_INSTRUCTIONS, "warp_instructions")       \
    X(CHANNEL_LOAD_SECTORS, "load_sectors")            \
    X(CHANNEL_LOAD_REQUESTS, "load_requests")          \
    X(CHANNEL_BANK_CONFLICTS, "shared_bank_conflicts") \
    X(CHANNEL_WAVEFRONTS, "shared_wavefronts")

enum channel { CHANNELS(VOCABULARY_ID) CHANNEL_COUNT };

/* A bit for each channel. */
typedef uint32_t channel_mask;

/* All columns, each after a comma. */
#define CHANNEL_COLUMN(id, column) ", " column
#define CHANNEL_COLUMNS CHANNELS(CHANNEL_COLUMN)

/* Comes before the other records of this header. */
struct record_sampled_device {
    struct record_header header;
    uint8_t uuid[16];
};

/* For a sample that cannot serve attribution: a sum of busy ones, or one without amounts. */
enum { METRIC_SET_NONE = -1 };

/* Samples are in order of time, and do not overlap. */
struct record_sample {
    struct record_header header;
    int32_t metric_set; /* From 0, or METRIC_SET_NONE. */
    int64_t start_ns, end_ns;
    float amounts[CHANNEL_COUNT]; /* NAN where the set lacks the channel. */
};

#define GAP_CAUSES(X)                                           \
    X(GAP_STARTING, "the sampler was starting")                 \
    X(GAP_SWITCHING, "the sampler changed metrics or interval") \
    X(GAP_OVERFLOW, "the sampler fell behind")                  \
    X(GAP_SHARED, "another gpuprof run held the counters")      \
    X(GAP_FAILED, "sampling failed")

enum gap_cause { GAP_CAUSES(VOCABULARY_ID) GAP_CAUSE_COUNT };

struct record_sample_gap {
    struct record_header header;
    uint32_t cause; /* enum gap_cause */
    int64_t start_ns, end_ns;
};

struct record_device_constant {
    struct record_header header;
    uint32_t counter; /* enum counter */
    double value;
};

/* In the order of the columns of `device_readings`. */
enum reading {
    READING_SM_CLOCK_MHZ,
    READING_MEMORY_CLOCK_MHZ,
    READING_POWER_MW,
    READING_TEMPERATURE_C,
    READING_THROTTLE_REASONS,
    READING_PROCESSES,
    READING_COUNT
};

struct record_device_reading {
    struct record_header header;
    uint32_t unused;
    int64_t time_ns;
    int32_t values[READING_COUNT]; /* -1 where NVML gave none. */
};
