/* The sections, in the order of a report. Each is `section_KEY`, in reports/sections/KEY.c. */
#pragma once

#include "reports/report.h"

/* X(key, title, whether it is part of the short summary that ends a run) */
#define SECTIONS(X)                        \
    X(notices, NULL, true)                 \
    X(findings, "What to fix first", true) \
    X(summary, "Summary", true)            \
    X(ranks, "Ranks", true)                \
    X(counters, "Counters", true)          \
    X(occupancy, "Occupancy", false)       \
    X(coalescing, "Coalescing", false)     \
    X(roofline, "Roofline", false)         \
    X(sampled, "Samples", true)            \
    X(timeline, "Timeline", false)         \
    X(ranges, "NVTX ranges", false)        \
    X(memory, "Memory", false)             \
    X(unified, "Unified memory", false)    \
    X(source, "Source lines", true)

#define X(key, title, in_brief) \
    struct error *section_##key(const struct report *report, struct section *section);
SECTIONS(X)
#undef X

/* What to say if there are no counts by line, or NULL if none were asked for. The caller frees it.
 */
char *source_no_counts_note(const struct kernel_set *kernels);
