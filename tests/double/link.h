/* What the fake driver and the fake CUPTI know of each other. */
#pragma once

#include <stdbool.h>

#pragma GCC visibility push(default)
#include <cupti.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#pragma GCC visibility pop

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/cleanup.h"
#include "common/clock.h"
#include "tests/double/double.h"

enum { MAX_DEVICES = 4 };

struct CUctx_st {
    int device;
    uint32_t id; /* 0 while there is no context. */
    int users;
    CUresult sticky_error;
    uint64_t pool_used, pool_reserved, graph_reserved;
};

enum work_kind { WORK_KERNEL, WORK_COPY, WORK_SET, /* Only in graphs: */ WORK_ALLOC, WORK_FREE };

struct work {
    enum work_kind kind;
    CUcontext context;
    uint32_t stream, correlation, graph;
    int64_t duration_ns;
    int64_t start_ns, end_ns; /* On `clock_now_ns`; 0 until known. */
    CUdeviceptr data;
    void *record; /* CUPTI's, if it traces this work. */

    struct double_kernel *kernel;
    unsigned grid[3], block[3], cluster[3], shared_bytes;

    CUdeviceptr source;
    uint64_t bytes, copies;
    CUpti_ActivityMemoryKind source_kind, target_kind;
    int source_device, target_device;
};

/* How the range profiler wants a launch run. */
struct counting {
    int runs; /* 0 if it runs as usual. Otherwise it runs alone, before the call returns. */
    int64_t cost_ns;
};

/* The driver holds its lock in `finish`, `unified` and `abandon` alone. */
struct tool {
    void (*callback)(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
    void (*submit)(struct work *work);
    void (*finish)(const struct work *work);
    void (*unified)(const CUpti_ActivityUnifiedMemoryCounter2 *record);
    void (*module_loaded)(uint32_t correlation, int64_t start_ns, int64_t end_ns);
    struct counting (*count)(const struct work *work);
    void (*abandon)(const struct work *work);
};

DOUBLE_EXPORT void double_attach(const struct tool *tool);
/* Lets the devices catch up with the clock. */
DOUBLE_EXPORT void double_advance(void);
/* Whether `cuInit` has finished, in this very process. */
DOUBLE_EXPORT bool double_is_initialized(void);
DOUBLE_EXPORT CUresult double_wait_idle(CUcontext context);
/* A pause, after which the clock is at its highest again. */
DOUBLE_EXPORT void double_cool(void);
DOUBLE_EXPORT uint32_t double_stream_id(CUstream handle);
DOUBLE_EXPORT void double_invalidate_captures(CUcontext context);

/* In the fake CUPTI: it tells its subscriber that it has failed, and records no more. */
DOUBLE_EXPORT void double_fatal_error(void);

static inline int64_t setting(const char *name, int64_t fallback) {
    const char *text = getenv(name);
    return text ? strtoll(text, NULL, 0) : fallback;
}

/* For what crashes or hangs the real thing. */
static inline void require(bool holds, const char *rule) {
    if (!holds) {
        fprintf(stderr, "double: %s\n", rule);
        abort();
    }
}

static inline void unlock_at(pthread_mutex_t **mutex) {
    pthread_mutex_unlock(*mutex);
}
#define HOLD(mutex) CLEANUP(unlock_at) pthread_mutex_t *held = (pthread_mutex_lock(mutex), (mutex))
