/* What the library keeps for each of the program's threads. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "common/record.h"
#include "inject/blocks.h"
#include "inject/counters/counters.h"
#include "inject/launch.h"
#include "inject/recent.h"
#include "inject/table.h"
#include "inject/trail_cache.h"

enum { THREAD_QUEUE_LENGTH = 4096, THREAD_MAX_RANGES = 128 };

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
 * knows. What every launch touches comes first. */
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
    bool launching;      /* `launch` is this call. */
    bool first_of_shape; /* The launch was not in `recent`. */
    struct launch launch;
    struct thread_counters counters;

    _Atomic uint64_t launches;      /* Those that must give a kernel record. */
    uint64_t unloads;               /* `modules_unloads` when `stacks` was begun. */
    _Atomic size_t queued, drained; /* Only the thread adds, with no lock; anyone may drain. */
    _Atomic uint32_t range_path;
    atomic_bool in_chosen_range;

    struct trail_cache trails; /* Of `stacks`. */
    struct recent_shapes recent;
    union queued_record queue[THREAD_QUEUE_LENGTH];
    struct table stacks, origins;

    /* Of a call that frees memory. */
    struct block_name freeing;
    uint64_t freeing_serial;

    /* NVTX. A range with a handle can be ended from any thread, hence the lock. */
    pthread_mutex_t range_lock;
    struct open_range ranges[THREAD_MAX_RANGES];
    size_t range_count, ranges_too_deep;
    bool has_exited;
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
