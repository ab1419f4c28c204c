/* The spool records of `--source`. Ids count up from 1 and are defined before they are used. */
#pragma once

#include "common/record.h"

#define RECORD_INSTRUCTION (RECORD_FIRST_SOURCE + 0)
#define RECORD_INSTRUCTION_COUNTS (RECORD_FIRST_SOURCE + 1)

/* X(identifier, metric in the database, CUPTI's SASS metric) */
#define SASS_METRICS(X)                                                                        \
    X(SASS_SECTORS, "sectors", "smsp__sass_sectors_mem_global")                                \
    X(SASS_IDEAL_SECTORS, "ideal_sectors", "smsp__sass_sectors_mem_global_ideal")              \
    X(SASS_WAVEFRONTS, "shared_wavefronts", "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared") \
    X(SASS_IDEAL_WAVEFRONTS, "ideal_shared_wavefronts",                                        \
      "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared_ideal")                                 \
    X(SASS_DIVERGENT, "divergent_branches", "smsp__sass_branch_targets_threads_divergent")     \
    X(SASS_UNIFORM, "uniform_branches", "smsp__sass_branch_targets_threads_uniform")           \
    X(SASS_WARP_INSTRUCTIONS, "warp_instructions", "smsp__sass_inst_executed")                 \
    X(SASS_THREAD_INSTRUCTIONS, "thread_instructions", "smsp__sass_thread_inst_executed_pred_on")

enum sass_metric {
#define X(id, word, metric) id,
    SASS_METRICS(X)
#undef X
        SASS_METRIC_COUNT
};

/* A stall reason's metric is this prefix and CUPTI's word for it, as in stall_long_scoreboard. */
#define STALL_PREFIX "stall_"
/* The sum of all reasons, which the collector adds. */
#define STALL_SAMPLES "stall_samples"

/* A capture holds the text of this many lines on each side of a line that has counts. */
enum { SOURCE_CONTEXT_LINES = 3 };

struct record_instruction {
    struct record_header header;
    uint32_t id;
    uint32_t function; /* String id of the mangled name. */
    uint32_t offset;   /* In bytes, from the start of the function. */
    uint32_t file;     /* String id of the path, or 0 without a line table. */
    uint32_t line;
};

struct instruction_count {
    uint32_t instruction;
    uint32_t metric; /* String id. */
    uint64_t value;
};

/* To be added to what earlier records gave. */
struct record_instruction_counts {
    struct record_header header;
    uint32_t count;
    struct instruction_count counts[];
};
