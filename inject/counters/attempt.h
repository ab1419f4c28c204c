#pragma once

#include "inject/counters/kernel.h"

/* A launch that the holder of the gate is thinking of counting. */
struct attempt {
    const struct launch *launch;
    struct thread_counters *thread;
    struct kernel *kernel;
    struct variant *variant; /* What it would be measured for; NULL if that is not known. */
    uint32_t ordinal;
    bool is_postponed; /* It is wanted, but a cycle would begin too early. */
};

/* A patched kernel runs about this many times slower, and replay adds its other passes. */
enum { PATCHED_SLOWDOWN = 30 };

/* For a launch that is replayed or patched. The trace stays paused until the caller resumes it. */
void attempt_leave_trace(const struct attempt *attempt);
/* Writes and learns from such a launch. Its duration is 0 if that is not known. */
void attempt_write_launch(const struct attempt *attempt, const struct counted_launch *launch,
                          int64_t end_ns);
