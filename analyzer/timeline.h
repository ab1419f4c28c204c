/* Where the wall time went, why the GPU stood idle, and how long launches waited. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "common/vec.h"

/* Every instant of a run is in one part: the first here that applies. X(identifier, key, label) */
#define TIME_PARTS(X)                                                     \
    X(OVERLAP, "overlap", "kernels and copies at once")                   \
    X(KERNELS, "kernels", "kernels")                                      \
    X(COPIES, "copies", "copies and memsets")                             \
    X(PROFILER, "profiler", "profiler")                                   \
    X(NOT_RECORDING, "not_recording", "not recording")                    \
    X(MIGRATIONS, "migrations", "page faults and migrations")             \
    X(STARTUP, "startup", "start-up")    /* Before the first GPU work. */ \
    X(SHUTDOWN, "shutdown", "shut-down") /* After the last. */            \
    X(LOST, "lost", "work that was lost, or idle")                        \
    X(IDLE, "idle", "idle")

/* Why the GPU had nothing to do between two pieces of work. X(identifier, key, label) */
#define IDLE_CAUSES(X)                              \
    X(LAUNCH, "launch_bound", "launch-bound")       \
    X(SYNC, "synchronisation", "synchronisation")   \
    X(ALLOC, "allocation", "allocating or freeing") \
    X(MODULE, "module_load", "loading a module")    \
    X(HOST, "host_work", "other host work")

enum time_part {
#define X(id, key, label) TIME_##id,
    TIME_PARTS(X)
#undef X
        TIME_PART_COUNT
};

enum idle_cause {
#define X(id, key, label) IDLE_##id,
    IDLE_CAUSES(X)
#undef X
        IDLE_CAUSE_COUNT
};

extern const char *const time_part_keys[TIME_PART_COUNT];
extern const char *const time_part_labels[TIME_PART_COUNT];
extern const char *const idle_cause_keys[IDLE_CAUSE_COUNT];
extern const char *const idle_cause_labels[IDLE_CAUSE_COUNT];

/* The device of a split in which work on any GPU counts. */
#define ANY_DEVICE (-1)

struct time_split {
    int device;
    int64_t wall_ns; /* The sum of `part_ns`. */
    int64_t busy_ns; /* The union of kernels, copies and memsets. */
    int64_t part_ns[TIME_PART_COUNT];
    int64_t idle_ns[IDLE_CAUSE_COUNT]; /* These add up to part_ns[TIME_IDLE]. */
    int64_t idle_gaps[IDLE_CAUSE_COUNT];
};

struct idle_gap {
    int device;
    enum idle_cause cause;
    int64_t start_ns, duration_ns;
    int64_t idle_ns;  /* The duration less the profiler's time and migrations. */
    int64_t stack_id; /* Of the call to blame, or else of the one that ended the gap; or 0. */
    char *site;
};

/* From the start of a launch call to the start of its kernel, so time in the queue is included. */
struct launch_latency {
    int64_t function_id;
    char *name;
    int64_t launches, mean_ns, min_ns, max_ns;
};

struct timeline {
    struct time_split whole;
    VEC(struct time_split) devices;       /* Each device that did any work, by id. */
    VEC(struct idle_gap) gaps;            /* The TIMELINE_GAPS longest, longest first. */
    VEC(struct launch_latency) latencies; /* By GPU time, most first. */
    int64_t gap_count;                    /* Of all devices, kept in `gaps` or not. */
};

#define TIMELINE_GAPS 2000

/* Reads `whole` alone, which is all that GPU busy time needs. */
struct error *time_split_load(sqlite3 *db, struct time_split *whole);

/* The program's own time: the wall time less the profiler's, and less what was not recorded. */
int64_t time_split_own_ns(const struct time_split *split);

/* Fills a zeroed `timeline`. Clear it afterwards, whether or not this fails. */
struct error *timeline_load(sqlite3 *db, struct timeline *timeline);
void timeline_clear(struct timeline *timeline);
