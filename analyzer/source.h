/* Stalls and memory traffic for each line of a kernel, from `--source`. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "analyzer/stall_reasons.h"
#include "common/record_source.h"
#include "common/vec.h"

struct stall_count {
    const struct stall_reason *reason;
    int64_t samples;
};

typedef VEC(struct stall_count) stall_list; /* Most first. */

/* Sums over the run, of one line or one kernel. */
struct source_counts {
    int64_t stall_samples;
    stall_list stalls; /* They add up to `stall_samples`. */
    int64_t sass[SASS_METRIC_COUNT];
    /* Above the ideal, instruction by instruction. */
    int64_t excess_sectors, excess_wavefronts;
};

/* A line of source or, where there is no line table, one instruction. */
struct source_line {
    char *file;        /* The path at capture. NULL for an instruction. */
    int64_t line;      /* 0 for an instruction. */
    int64_t pc_offset; /* The instruction's, or that of the line's most stalled instruction. */
    char *text;        /* NULL if the file could not be read. */
    struct source_counts counts; /* All zero for a line that is there only as context. */
    /* From 0 to 1: the largest share that it has of the kernel's stall samples, excess sectors,
     * excess wavefronts or divergent branches. */
    double heat;
};

struct source_kernel {
    int64_t function_id;
    char *name;
    bool has_lines, has_stalls, has_memory;
    struct source_counts counts;
    VEC(struct source_line) lines; /* By file, line and offset, with lines of context. */
};

struct source {
    VEC(struct source_kernel) kernels; /* By stall samples, then by instructions; most first. */
    int64_t stall_samples;
    stall_list stalls; /* Of all kernels. */
};

/* What to tell the user about a kernel that has no lines. */
extern const char source_line_table_advice[];

/* Fills a zeroed `source`, which stays empty for a capture made without `--source`. Clear it
 * afterwards, whether or not this fails. */
struct error *source_load(sqlite3 *db, struct source *source);
void source_clear(struct source *source);

enum source_flaw { FLAW_STALLS, FLAW_SECTORS, FLAW_BANK_CONFLICTS, FLAW_DIVERGENCE, FLAW_COUNT };

/* Stall samples, excess sectors, excess wavefronts or divergent branches. */
int64_t source_flaw_amount(const struct source_counts *counts, enum source_flaw flaw);

/* The line's part of its kernel's amount, from 0 to 1. NAN if the kernel has none. */
double source_flaw_share(const struct source_kernel *kernel, const struct source_line *line,
                         enum source_flaw flaw);

/* Fills `worst` with up to `limit` lines that have the flaw, most first. Returns how many. */
size_t source_rank_lines(const struct source_kernel *kernel, enum source_flaw flaw,
                         const struct source_line **worst, size_t limit);

/* "file.cu:12" with the file's base name, or "+0x1a0" for an instruction. The caller frees it. */
char *source_line_place(const struct source_line *line);

/* The line of a function that has most of a flaw, or NULL if it has none or was not measured. */
const struct source_line *source_worst_line(const struct source *source, int64_t function_id,
                                            enum source_flaw flaw);
