/* Theoretical occupancy. It is worked out once, when a capture is derived, and stored, so that a
 * build without CUDA's headers reports it too. */
#pragma once

#include "common/vec.h"
#include "db/query.h"

enum limiter {
    LIMITER_NONE, /* All of the SM's warps are in use. */
    LIMITER_BLOCK_SIZE,
    LIMITER_REGISTERS,
    LIMITER_SHARED_MEMORY,
    LIMITER_CLUSTERS,
    LIMITER_COUNT
};

/* "none", "block size", "registers", "shared memory" and "clusters". */
extern const char *const limiter_words[LIMITER_COUNT];

/* What a programmer can change: threads a block, registers a thread, shared bytes a block. */
enum knob { KNOB_BLOCK_SIZE, KNOB_REGISTERS, KNOB_SHARED_BYTES, KNOB_COUNT };

/* "block_size", "registers" and "shared_bytes". */
extern const char *const knob_words[KNOB_COUNT];

struct occupancy_point {
    int64_t setting;
    double pct;
};

struct occupancy {
    double theoretical_pct; /* NAN if the device is unknown. Then the rest means nothing. */
    int64_t blocks_per_sm;
    enum limiter limiter;
    double resident_blocks; /* How many the whole device holds at once. */
    double waves;           /* The grid, over that. */
    double tail_pct; /* The share of block slots left empty over all waves, the last included. */
    double grid_pct; /* The most that can be achieved with this grid: less, under one wave. */
    /* For each knob alone, a setting that raises occupancy: the best block size, and the smallest
     * cut in registers or shared memory. `pct` is NAN if none does. */
    struct occupancy_point better[KNOB_COUNT];
    int64_t curves_id; /* Shapes that use the same resources share their curves. */
};

/* Why `theoretical_pct` may be NAN. */
#define OCCUPANCY_UNKNOWN "the occupancy calculator of this build does not know the device"

struct kernel_set;

/* Works out and stores the occupancy of each shape that has none yet. */
struct error *occupancy_derive(sqlite3 *db);
/* The part of `kernel_set_load` that gives loaded shapes their occupancy. */
struct error *occupancy_load(sqlite3 *db, struct kernel_set *set);

/* Steps: each point holds from just after the setting of the one before, up to its own. Block
 * sizes are whole warps. */
struct occupancy_curves {
    VEC(struct occupancy_point) points[KNOB_COUNT];
};

/* `out` starts zeroed. */
struct error *occupancy_curves_load(sqlite3 *db, const struct occupancy *occupancy,
                                    struct occupancy_curves *out);
void occupancy_curves_release(struct occupancy_curves *curves);

/* What would raise it, such as "at most 64 registers gives 50%", or NULL. The caller frees it. */
char *occupancy_advice(const struct occupancy *occupancy);
