/* What the library keeps for each of the program's threads. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "common/record.h"
#include "inject/blocks.h"
#include "inject/counters/counters.h"
#include "inject/foresight.h"
#include "inject/launch.h"
#include "inject/table.h"

enum {
    THREAD_QUEUE_LENGTH = 4096,
    THREAD_MAX_RANGES = 128,
    THREAD_RECENT_LAUNCHES = 1024,
    THREAD_LIKELY_STACKS = 1024
};

/* A cache that spares repeated launches all look-ups by name. */
struct recent_launch {
    CUfunction function;
    CUcontext context;
    struct launch_size size;
    uint32_t generation; /* Handles can be used again after a module is unloaded. */
    struct kernel *kernel;
};

struct open_range {
    const void *domain; /* What pops it; NULL if it is ended by its handle. */
    uint64_t handle;
    uint32_t name, path;
    int64_t start_ns;
    bool chosen; /* It has the name given to --range. */
};

union queued_record {
    struct record_call call;
    struct record_range range;
};

/* Never freed: a thread that ends leaves it to the next one, with the stacks and shapes that it
 * knows. */
struct thread {
    struct thread *next;
    atomic_bool in_use;
    uint32_t id;

    /* The driver call in progress. */
    int depth;
    uint32_t origin;
    int64_t call_start_ns;
    bool recording;
    bool traced;         /* CUPTI was recording GPU work when it began. */
    bool first_of_shape; /* The launch was not in `recent`. */
    struct block_name freeing;
    uint64_t freeing_serial;
    struct launch launch;
    bool launching; /* `launch` is this call. */
    struct recent_launch recent[THREAD_RECENT_LAUNCHES][2];
    struct thread_counters counters;

    _Atomic uint64_t launches; /* Those that must give a kernel record. */
    uint64_t unloads;          /* `modules_unloads` when `stacks` was begun. */
    struct table stacks, origins;
    struct known_stack *likely_stacks[THREAD_LIKELY_STACKS][2]; /* Point into `stacks`. */
    struct foresight foresight;                                 /* So does this. */

    /* NVTX. A range with a handle can be ended from any thread, hence the lock. */
    pthread_mutex_t range_lock;
    struct open_range ranges[THREAD_MAX_RANGES];
    size_t range_count, ranges_too_deep;
    bool has_exited;
    _Atomic uint32_t range_path;
    atomic_bool in_chosen_range;

    /* Only the thread adds to its queue, with no lock; anyone may drain it. */
    _Atomic size_t queued, drained;
    union queued_record queue[THREAD_QUEUE_LENGTH];
};

/* The calling thread's state, made at first use. NULL on the library's own thread, and if memory
 * has run out. */
struct thread *thread_self(void);

/* Under its `range_lock`. Ranges with a handle that are still open keep the state of a thread that
 * has exited, so that they are closed under the right thread. */
void thread_release_if_done(struct thread *thread);

/* Whether the calling thread is inside a driver call. Safe in a signal handler. */
bool thread_is_in_call(void);

/* Makes the calling thread the library's own, whose driver calls are not recorded. */
void thread_become_internal(void);

struct thread *thread_first(void);
#define THREAD_FOREACH(item) for (struct thread *item = thread_first(); item; item = item->next)

void thread_queue(struct thread *thread, const union queued_record *record);
/* Moves the queued records of all threads to the spool. */
void thread_drain_all(void);

/* For the child of a fork. */
void thread_forget_all(void);
