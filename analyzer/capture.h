/* What a capture says of the run as a whole. */
#pragma once

#include "common/vec.h"
#include "common/vocabulary.h"
#include "db/query.h"

/* A row of `devices`. A number that is unknown is 0. */
#define DEVICE_NUMBERS(X)              \
    X(memory_bytes)                    \
    X(compute_major)                   \
    X(compute_minor)                   \
    X(sm_count)                        \
    X(warp_size)                       \
    X(max_threads_per_block)           \
    X(max_threads_per_sm)              \
    X(max_blocks_per_sm)               \
    X(registers_per_block)             \
    X(registers_per_sm)                \
    X(shared_bytes_per_block)          \
    X(shared_bytes_per_block_optin)    \
    X(shared_bytes_per_sm)             \
    X(reserved_shared_bytes_per_block) \
    X(l2_bytes)                        \
    X(sm_clock_khz)                    \
    X(memory_clock_khz)                \
    X(memory_bus_bits)                 \
    X(copy_engines)                    \
    X(fp32_to_fp64_ratio)

struct device {
    int64_t id;
    char *name; /* Never NULL. */
#define X(column) int64_t column;
    DEVICE_NUMBERS(X)
#undef X
};

/* Text that the capture lacks is NULL. */
struct capture {
    char *command, *host, *gpuprof_version, *cupti_version, *driver_version;
    char *counters;         /* auto, all, sampled or off. */
    char *source;           /* stalls or memory. */
    char *window;           /* The options that limited recording. */
    char *selection;        /* The options that chose kernels for counting. */
    bool lacks_page_faults; /* Some or all were not recorded, so their number is unknown. */
    bool complete;
    char *incomplete_reason;
    double wall_ns;     /* NAN if unknown. */
    double exit_status; /* NAN if unknown. */
    double lost_records;
    double losses[LOSS_KIND_COUNT];
    int64_t processes;
    VEC(char *) notices;
    VEC(struct device) devices; /* By id. */
};

struct error *capture_load(sqlite3 *db, struct capture **out);
void capture_destroy(struct capture *capture);
DEFINE_CLEANUP(struct capture *, capture_destroy)

extern const struct device unknown_device;

/* `unknown_device` for an id that the capture lacks. */
const struct device *capture_device(const struct capture *capture, int64_t id);
