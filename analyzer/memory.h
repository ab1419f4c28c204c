/* Who held memory: use over time, the peak, what was never freed, churn and failed allocations. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/vec.h"
#include "common/vocabulary.h"

/* Why a holder's blocks may outlive the program. X(identifier, key) */
#define MEMORY_OWNERS(X)                                                                 \
    X(PROGRAM, "program") /* What it never freed has leaked. */                          \
    X(POOL, "pool")       /* A framework's caching allocator, which keeps its blocks. */ \
    X(LIBRARY, "library") /* The workspace of CUDA or of one of its libraries. */

enum memory_owner {
#define X(id, key) OWNER_##id,
    MEMORY_OWNERS(X)
#undef X
        MEMORY_OWNER_COUNT
};

extern const char *const memory_owner_keys[MEMORY_OWNER_COUNT];

/* The device of pinned and registered host memory. */
#define HOST_MEMORY (-1)

/* `used` is the sum of live allocations. `reserved` is what the driver gave out for them: it has
 * the whole of each stream-ordered pool in place of the allocations inside it. */
struct memory_point {
    int64_t time_ns, used_bytes, reserved_bytes;
};

/* One GPU, or the host memory of one machine, over all processes. */
struct memory_space {
    int64_t id;
    int device;
    char *name;             /* The GPU's, or the machine's. */
    int64_t capacity_bytes; /* 0 if unknown. */
    int64_t peak_bytes, peak_ns;
    int64_t peak_reserved_bytes;
    int64_t pool_peak_used_bytes, pool_peak_reserved_bytes; /* Stream-ordered pools alone. */
    int64_t allocations, leaked_bytes, unproven_bytes;
    VEC(struct memory_point) points; /* Steps in time order; see `memory_load_usage`. */
};

/* The allocations of one kind that one call stack made in one space. */
struct memory_holder {
    int64_t space_id;
    int device;
    enum memory_kind kind;
    enum memory_owner owner;
    char *owner_name; /* The framework or library, or NULL. */
    int64_t stack_id; /* 0 if unknown. */
    char *site, *api;
    int64_t allocations, bytes;
    int64_t most_live;               /* Blocks, at any one time. */
    int64_t peak_blocks, peak_bytes; /* Held at the space's peak. */
    int64_t unfreed_blocks, unfreed_bytes;
    int64_t leaked_blocks, leaked_bytes; /* The unfreed that are the program's, in processes that
                                            were recorded to their end. */
    int64_t processes;                   /* That allocated with this stack. */
    int64_t timed_calls;                 /* Its allocating calls inside the window of capture. */
    int64_t call_ns;                     /* In those, and in the calls that freed. */
    int64_t exposed_ns;                  /* The part of that in which the GPU was idle. */
    bool has_calls; /* That allocate. A graph takes its blocks without, and at no cost. */
};

struct memory_share {
    int64_t stack_id;
    char *site, *owner_name;
    enum memory_kind kind;
    int64_t blocks, bytes;
};

/* The first failure of one call, and the state of its space at that moment. */
struct memory_failure {
    int device;
    enum memory_kind kind;
    int64_t time_ns, bytes, failures, stack_id;
    char *site, *api;
    int64_t used_bytes, reserved_bytes, capacity_bytes;
    VEC(struct memory_share) holders; /* The largest, largest first. */
};

struct memory_totals {
    int64_t allocations;
    int64_t peak_bytes;      /* The highest peak of any GPU. */
    int64_t host_peak_bytes; /* The highest of pinned and registered memory on any machine. */
    int64_t leaked_blocks, leaked_bytes;
    int64_t unproven_bytes; /* The program's, and unfreed where the record was cut short. */
};

struct memory {
    struct memory_totals totals;
    VEC(struct memory_space) spaces;     /* GPUs by id, then hosts. */
    VEC(struct memory_holder) holders;   /* By bytes held at the peak, most first. */
    VEC(struct memory_failure) failures; /* In time order. */
};

struct error *memory_totals_load(sqlite3 *db, struct memory_totals *totals);

/* Fills a zeroed `memory`, but for its points. Clear it afterwards, whether or not this fails. */
struct error *memory_load(sqlite3 *db, struct memory *memory);
/* Adds at most a few thousand points to each space. The peak and the last value are exact. */
struct error *memory_load_usage(sqlite3 *db, struct memory *memory);
void memory_clear(struct memory *memory);

/* The most that was in use in each of `count` equal steps, from the first point to the last. */
void memory_space_profile(const struct memory_space *space, int64_t *highs, size_t count);

/* Whether the holder keeps freeing and allocating again. */
bool memory_holder_churns(const struct memory_holder *holder);

/* A derive step, after the sweep. Fills the tables of 50-memory.sql. */
struct error *memory_derive(sqlite3 *db);
