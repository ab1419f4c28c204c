/* Makes captures of a made-up program, and runs the gate on them. */
#pragma once

#include "tests/support/capture.h"

/* How a run differs from the usual one, in which `copy` (100 launches of 100 µs, with counters) and
 * `void tiny<int>(int*)` (100 of 2 µs, without) run inside the range "step". */
struct run {
    const char *copy_name;
    int64_t copy_ns, copy_blocks, copy_threads, copy_launches, copy_registers;
    double sectors_per_request, dram_bytes, spilled_sectors, occupancy_pct;
    double dram_error; /* If above zero, the counters are sampled. */
    bool without_counters;
    const char *sql; /* Runs last, before deriving. */
};

/* Returns the capture's path. */
#define MAKE_RUN(name, ...) make_run(name, (struct run){__VA_ARGS__})
const char *make_run(const char *name, struct run run);

/* Returns the file's path. */
const char *make_file(const char *name, const char *text);
const char *make_baseline(const char *capture);

/* Reads a baseline's text and writes it again. The caller frees it. */
char *rewrite_baseline(const char *text);

/* Checks the status of `gate CAPTURE --baseline BASELINE --rules FILE`, and that its output, with
 * lines joined, holds each text. The baseline and the rules may be NULL. */
#define EXPECT_GATE(capture, baseline, rules, status, ...) \
    expect_gate(capture, baseline, rules, status, (const char *[]){__VA_ARGS__ __VA_OPT__(, ) NULL})
void expect_gate(const char *capture, const char *baseline, const char *rules, int status,
                 const char *const *texts);
