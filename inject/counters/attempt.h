#pragma once

#include "inject/counters/kernel.h"

/* A launch that the holder of the gate is thinking of counting. */
struct attempt {
    const struct launch *launch;
    struct thread_counters *thread;
    struct kernel *kernel;
    struct variant *variant; /* What it would be measured for; NULL if that is not known. */
    uint32_t ordinal;
};

/* A patched kernel runs about this many times slower, and replay adds its other passes. */
enum { PATCHED_SLOWDOWN = 30 };
