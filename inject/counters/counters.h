/* Exact hardware counters: which launches to count, and counting them. Safety comes first, then the
 * budget, then coverage. docs/counters.md describes the policy. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "common/record.h"
#include "inject/hot.h"
#include "inject/launch.h"

struct kernel;
struct thread;

enum counting { COUNTING_NOTHING, COUNTING_BY_REPLAY, COUNTING_IN_CYCLE };

struct thread_counters {
    struct kernel *kernel; /* Of the launch in progress. */
    atomic_bool submitting;
    enum counting counting;
    bool blocking; /* The driver replays or patches the kernel inside the call, untraced. */
};

void counters_start(void);

/* What is known of a launch's shape, made at first sight. NULL when counters are off. */
struct kernel *counters_find(const struct launch *launch);

/* Around every driver call that can give a GPU work. Entering waits while another thread counts. */
void counters_call_enter(struct thread *thread);
void counters_call_exit(struct thread *thread, CUresult result);
/* Between the two, for a launch that will run. */
void counters_launch_enter(struct thread *thread);
/* Between the two, for a graph's launch or one outside the window. */
COLD void counters_uncountable_enter(struct thread *thread);
/* Between the two, for a call that may destroy a context. */
void counters_interrupt(struct thread *thread);

/* From activity records. A new shape's kernel is NULL when counters are off. */
struct kernel *counters_shape_added(uint32_t shape, const struct shape_key *key, const char *name);
/* Whether the kernel is one that CUPTI launches for the counters. */
bool counters_own_kernel(const char *name);
/* Learns from a launch. If it was counted, sets its flags; the caller then writes it at once and
 * calls `counters_launch_written`. */
void counters_kernel_ran(struct kernel *kernel, struct record_kernel *record);
void counters_launch_written(void);

/* Writes why shapes lack counters, where that has changed. */
void counters_report(void);

/* Waits for the GPU's last work, for at most `patience_ns`, and saves what has been counted. */
void counters_finish(int64_t patience_ns);
/* After a finish for an exec that then failed. */
void counters_resume(void);
