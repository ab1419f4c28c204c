/* The state that the readers of record.h's records share. Private to ingest*.c and spool.c. */
#pragma once

#include "collector/map.h"
#include "collector/spool.h"
#include "common/vec.h"

/* The tables that get rows while records arrive. X(table, columns) */
#define INGEST_TABLES(X)                                                                        \
    X(processes,                                                                                \
      "id, pid, parent_pid, host, rank, command, start_ns, cuda_start_ns, end_ns, ending")      \
    X(threads, "id, process_id, tid, name")                                                     \
    X(devices, "id, uuid, host, name, memory_bytes" DEVICE_ATTRIBUTES(DEVICE_COLUMN))           \
    X(streams, "id, process_id, device, stream")                                                \
    X(range_paths, "id, parent_id, name")                                                       \
    X(range_spans, "thread_id, path_id, start_ns, duration_ns")                                 \
    X(functions, "id, name, mangled")                                                           \
    X(launches, "shape_id, stream_id, origin_id, start_ns, duration_ns, latency_ns, call_ns, "  \
                "graph_id, flags")                                                              \
    X(transfers, "stream_id, origin_id, start_ns, duration_ns, latency_ns, call_ns, graph_id, " \
                 "bytes, direction, pageable, copies, peer_device")                             \
    X(calls, "origin_id, start_ns, duration_ns, result")                                        \
    X(spans, "kind, process_id, thread_id, start_ns, duration_ns")                              \
    X(memory_blocks, "id, kind, process_id, device, address, bytes, alloc_ns, free_ns, "        \
                     "origin_id, free_origin_id")                                               \
    X(failed_allocations, "kind, process_id, device, bytes, time_ns, origin_id")                \
    X(pool_sizes, "process_id, device, pool, time_ns, reserved_bytes")                          \
    X(unified_events, "event, process_id, device, start_ns, duration_ns, address, value, "      \
                      "direction, cause, is_write, stack_id, block_id")                         \
    X(measurements, "id, shape_id, launch_id, duration_ns, method, ordinals")                   \
    X(counter_values, "measurement_id, counter, value, launch_id")
#define DEVICE_COLUMN(column, attribute) ", " #column

enum { EXTENSION_COUNT = 2, EXTENSION_TYPES = RECORD_FIRST_SAMPLER - RECORD_FIRST_SOURCE };

/* By record type, from RECORD_FIRST_SOURCE. */
extern const struct ingest_extension *const ingest_extensions[EXTENSION_COUNT];

struct time_sum {
    uint64_t count, total_ns;
};

struct origin {
    const char *api;
    uint32_t thread, stack, range_path; /* The capture's ids, or 0. */
    enum api_class api_class;
    struct time_sum calls;
};

struct device {
    int64_t id;
    bool in_use;
};

/* The value in `ingest.shapes`. Its key is a `shape_key` that holds the capture's ids. */
struct shape {
    int64_t id;
    uint32_t shared_config_bytes, max_active_clusters;
    const char *skip_reason;
    int64_t measured_by; /* A process that has all its counters, which overrules the others. */
};

struct ingest {
    struct row_sink sink;
    struct ingest_options options;
    /* The host of the first spool, and when the run began on its two clocks. */
    const char *host;
    int64_t start_ns, start_unix_ns;
    const char *first_command;
    int64_t last_ns;
    VEC(int32_t) cut_off_pids;
    struct map departures; /* From a process's pid and start to when it was seen to be gone. */
    bool has_window;       /* Some time was outside the window of capture. */

    struct {
#define X(table, columns) struct rows *table;
        INGEST_TABLES(X)
#undef X
    } rows;
    struct objalloc *texts;
    struct stacks *stacks;
    struct totals *totals;
    struct summary *summary;
    struct map launcher_keys; /* The facts that `gpuprof run` stated, which no process changes. */
    void *extensions[EXTENSION_COUNT];

    /* The last id given out in each table. */
    int64_t last_process, last_thread, last_stream, last_launch, last_block, last_measurement;
    struct map devices, functions, shapes, range_paths;
    VEC(struct origin) origins;        /* By id, from 1. */
    VEC(struct time_sum) range_totals; /* By path id, from 1. */
};

/* From a spool's ids to ids or pointers of the capture. What was never defined is 0. */
typedef VEC(intptr_t) id_table;

enum id_kind {
    ID_STRING, /* const char * */
    ID_DEVICE, /* struct device *, by ordinal + 1 */
    ID_THREAD,
    ID_MODULE, /* struct binary * */
    ID_STACK,
    ID_RANGE_PATH,
    ID_ORIGIN,
    ID_SHAPE, /* struct shape * */
    ID_KIND_COUNT
};

struct spool {
    struct ingest *ingest;
    const char *host, *command;
    int64_t process_id, rank;
    int64_t zero_ns;  /* When the run began, on this spool's clock. */
    bool is_launcher; /* It is the one that `gpuprof run` writes. */
    int64_t last_ns;  /* The latest time in any record, since the run began. */
    struct record_end end;
    id_table ids[ID_KIND_COUNT];
    struct work *work;
    struct memory *memory;
    struct map counted_launches; /* From an unwrapped correlation id to a launch's id. */
    struct map measurements;
    struct record_process process; /* Without its text. */
};

static inline intptr_t spool_lookup(const struct spool *spool, enum id_kind kind, uint32_t id) {
    return id < spool->ids[kind].count ? spool->ids[kind].items[id] : 0;
}

/* An interval in the capture's time. Both are CELL_NULL if its times are missing or absurd. */
struct interval {
    int64_t start_ns, duration_ns;
};

struct interval spool_interval(struct spool *spool, int64_t start_ns, int64_t end_ns);

/* A copy that lasts as long as the ingest. */
const char *ingest_keep(struct ingest *ingest, const char *text);

/* Each reads one record, whose fixed part and first string are known to be whole. */
typedef void record_reader(struct spool *spool, const void *record);

/* ingest_definitions.c */
record_reader read_string, read_device, read_context, read_thread, read_module, read_stack,
    read_range_path, read_origin, read_shape;
/* These wait for the end, since stacks name origins and any process may count a shape. */
void write_definitions(struct ingest *ingest);

/* ingest_work.c */
record_reader read_call, read_kernel, read_transfer;
struct work *work_create(struct spool *spool);
/* Writes the calls and GPU work that never met. */
void work_finish(struct work *work);
int64_t work_unwrap(struct work *work, uint32_t correlation);

/* ingest_memory.c */
record_reader read_alloc, read_free, read_pool, read_unified;
struct memory *memory_create(void);
/* Writes the blocks that were never freed. */
void memory_finish(struct spool *spool);

/* ingest_counters.c */
record_reader read_measurement, read_skip;
void measurements_finish(struct spool *spool);
