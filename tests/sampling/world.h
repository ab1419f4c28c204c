/* A simulated GPU whose truth is known, sampled into a capture. */
#pragma once

#include "analyzer/kernels.h"
#include "analyzer/sampled/sampled.h"
#include "tests/support/capture.h"

struct kernel_model {
    int64_t shape_id;
    double duration_ns, read_bytes, occupancy_pct;
    double skew; /* From -1 to 1: how much more of its reading comes early than late. */
    double launches, total_read_bytes; /* So far. */
};

struct world_launch {
    const struct kernel_model *kernel;
    int64_t start_ns, end_ns;
    double read_bytes;
};

struct world {
    sqlite3 *db;
    unsigned short seed[3];
    int64_t now_ns;
    int64_t clock_error_ns; /* Of the samples. */
    VEC(struct world_launch) launches;
};

#define WORLD(name, number) CLEANUP(world_clear) struct world name = world_create(number)
struct world world_create(unsigned short seed);
void world_clear(struct world *world);

double world_random(struct world *world, double low, double high);
struct kernel_model world_kernel(struct world *world, double duration_ns, double read_bytes,
                                 double occupancy_pct);
/* Runs it now, for about its duration, reading `scale` times its bytes, and then waits. */
void world_launch(struct world *world, struct kernel_model *kernel, double scale, int64_t gap_ns);

/* Writes the launches and the samples, and derives. */
struct kernel_set *world_observe(struct world *world);
#define OBSERVED(name, world) \
    CLEANUP(kernel_set_destroy_at) struct kernel_set *name = world_observe(world)

/* The same for a capture that has its launches and samples, but no totals. */
struct kernel_set *totalled_and_derived(sqlite3 *db);

struct quantity kernel_metric(const struct kernel_set *set, const struct kernel_model *kernel,
                              enum metric metric);
