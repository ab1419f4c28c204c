/* The flaws that `--source memory` places on a kernel's own lines. */
#pragma once

#include "analyzer/rules/rule.h"

/* Each flaw is raised from this share of waste on: of bytes, of passes, or of a warp's threads. */
#define WASTEFUL_SECTORS 0.4
#define WASTEFUL_WAVEFRONTS (1.0 / 3)
#define WASTEFUL_LANES 0.25

extern const char *const flaw_fixes[FLAW_COUNT];

/* "kernel at file:line" for the line with most of the flaw, or NULL. The caller frees it. */
char *flaw_site(const struct inquiry *inquiry, int64_t function_id, const char *short_name,
                enum source_flaw flaw);

/* A run with `--source memory` has no times. Until it is merged with one that has counters, its
 * flaws are raised here, with no saving. */
void inquiry_judge_lines(struct inquiry *inquiry);
