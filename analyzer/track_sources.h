/* The tables that hold events, read in one form, and the track on which each event lies. */
#pragma once

#include "db/query.h"

/* X(identifier, table) */
#define TRACK_SOURCES(X)               \
    X(TRACK_LAUNCHES, "launches")      \
    X(TRACK_TRANSFERS, "transfers")    \
    X(TRACK_CALLS, "calls")            \
    X(TRACK_RANGES, "range_spans")     \
    X(TRACK_SPANS, "spans")            \
    X(TRACK_UNIFIED, "unified_events") \
    X(TRACK_PROJECTIONS, "range_projections") /* Derived from the others. */

enum track_source {
#define X(id, table) id,
    TRACK_SOURCES(X)
#undef X
        TRACK_SOURCE_COUNT
};

extern const char *const track_source_tables[TRACK_SOURCE_COUNT];

/* In the order of drawing. X(identifier, key, title, what owns such a track) */
#define TRACK_KINDS(X)                                              \
    X(TRACK_OF_RANGES, "ranges", "NVTX ranges", THREAD)             \
    X(TRACK_OF_PROJECTIONS, "projections", "Ranges on GPU", THREAD) \
    X(TRACK_OF_CALLS, "calls", "CUDA calls", THREAD)                \
    X(TRACK_OF_CPU_FAULTS, "cpu_faults", "CPU faults", PROCESS)     \
    X(TRACK_OF_LOADS, "loads", "Module loads", PROCESS)             \
    X(TRACK_OF_PROFILER, "profiler", "Profiler", PROCESS)           \
    X(TRACK_OF_KERNELS, "kernels", "Kernels", STREAM)               \
    X(TRACK_OF_COPIES, "copies", "Copies", STREAM)                  \
    X(TRACK_OF_MIGRATIONS, "migrations", "Migrations", DEVICE)      \
    X(TRACK_OF_GPU_FAULTS, "gpu_faults", "GPU faults", DEVICE)      \
    X(TRACK_OF_THRASHING, "thrashing", "Thrashing", DEVICE)         \
    X(TRACK_OF_IDLE, "idle", "Longest idle gaps", DEVICE)           \
    X(TRACK_OF_THROTTLES, "throttles", "Clocks held down", DEVICE)  \
    X(TRACK_OF_UNSAMPLED, "unsampled", "Not sampled", DEVICE)

enum track_kind {
#define X(id, key, title, owner) id,
    TRACK_KINDS(X)
#undef X
        TRACK_KIND_COUNT
};

extern const char *const track_kind_keys[TRACK_KIND_COUNT];

/* One row of such a table. Ids that are NULL are not above 0. */
struct track_row {
    int64_t id;
    int64_t owner; /* Of its track: a stream_id for launches and transfers. Unused for calls. */
    int64_t origin_id;
    int64_t start_ns;
    int64_t duration_ns;
    int64_t latency_ns; /* Launches and transfers; DB_NULL if their call is unknown. */
    int64_t call_ns;    /* Launches and transfers; negative if the row does not hold its call. */
    int64_t bytes;
    int64_t count; /* How many events it stands for: 1, a batch's copies, or faults. */
    /* Only for drawing it by itself. */
    int64_t variant; /* What names it: its shape, its range path, or a word of a vocabulary. */
    int64_t detail;  /* Whether a copy is pageable, a migration's cause, or a fault's is a write. */
    int64_t stack_id, address; /* Unified memory. */
};

enum track_kind track_kind_of(enum track_source source, const struct track_row *row);

/* Every number of a row is within this of zero, so that sums cannot overflow and a page's doubles
 * hold them exactly. */
#define TRACK_NUMBER_LIMIT (INT64_C(1) << 50)
int64_t track_bounded(int64_t number);

/* Reads the rows that have times:
 *
 *     TRACK_ROWS(rows, db, source);
 *     QUERY_RESTART(&rows, DB_INT(first_id), DB_INT(last_id));
 *     for (struct track_row row; track_rows_next(&rows, source, &row);)
 */
#define TRACK_ROWS(name, db, source) QUERY(name, db, track_rows_sql(source))
const char *track_rows_sql(enum track_source source);
bool track_rows_next(struct query *rows, enum track_source source, struct track_row *row);
