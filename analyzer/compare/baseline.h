/* Reading a baseline: a profile saved as JSON. docs/gates.md describes the format. */
#pragma once

#include "analyzer/compare/profile.h"

#define BASELINE_MAGIC "gpuprof-baseline"
#define BASELINE_FORMAT 1
#define BASELINE_MAX_BYTES (64 << 20)
/* No sum or square of numbers up to this can overflow. */
#define BASELINE_LARGEST 1e30

/* Refuses text that would take too much memory to read, by its size or its number of values. */
struct error *baseline_check_size(const char *text, size_t size);

/* Keys may be in any letter case. An unknown key is an error. */
struct error *baseline_parse(const char *text, size_t size, struct profile **out);
/* Reads a baseline or, in its place, a capture. */
struct error *baseline_read(const char *path, struct profile **out);

/* The plan of SETTING_LIKE that counts the launches which the baseline, or capture, at `path`
 * counted. The caller frees it. */
struct error *baseline_plan(const char *path, char **plan);
