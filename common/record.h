/* The spool format: one append-only file of records for each recording process.
 *
 * A spool is named `*.spool` and begins with a `record_process`. Its writer holds an exclusive
 * flock on it for as long as it may write. Records are native structs, padded with zeros to a
 * multiple of 8 bytes. A reader ignores a torn last record. A reader accepts only its own
 * SPOOL_VERSION: the database is the format that lasts.
 *
 * Times are `clock_now_ns`. Ids count up from 1 within their spool and record type, are defined
 * before they are used, and are 0 for "none". Apart from that, records are not in time order, and
 * the GPU record of a call can come shortly before the call's own. Devices are the process's CUDA
 * ordinals. Flexible `text` members end in NUL, and need not be valid UTF-8. */
#pragma once

#include <stdint.h>

#include "common/vocabulary.h"

#define SPOOL_MAGIC UINT64_C(0x0a666f7270757067) /* "gpuprof\n" */
#define SPOOL_VERSION 1
#define SPOOL_SUFFIX ".spool"
#define RECORD_MAX_BYTES (UINT16_MAX * 8)

enum record_type {
    RECORD_PROCESS = 1,
    RECORD_END,
    RECORD_FACT,
    RECORD_NOTICE,
    RECORD_LOSS,
    RECORD_STRING,
    RECORD_DEVICE,
    RECORD_THREAD,
    RECORD_MODULE,
    RECORD_STACK,
    RECORD_RANGE_PATH,
    RECORD_ORIGIN,
    RECORD_SHAPE,
    RECORD_CALL,
    RECORD_KERNEL,
    RECORD_TRANSFER,
    RECORD_RANGE,
    RECORD_SPAN,
    RECORD_ALLOC,
    RECORD_FREE,
    RECORD_POOL,
    RECORD_UNIFIED,
    RECORD_MEASUREMENT,
    RECORD_SKIP,
    RECORD_CONTEXT,
    RECORD_GONE,
    RECORD_FIRST_SOURCE = 64,  /* 64 to 95: record_source.h */
    RECORD_FIRST_SAMPLER = 96, /* 96 to 127: record_sampler.h */
};

struct record_header {
    uint16_t type;
    uint16_t words; /* The whole record's size, in units of 8 bytes. */
};

struct record_process {
    struct record_header header;
    uint32_t version;
    uint64_t magic;
    int32_t pid, parent_pid;
    int64_t start_ns;     /* When the process, or the library in it, started. */
    int64_t open_ns;      /* When the spool was opened: at the first use of CUDA or NVTX. */
    int64_t open_unix_ns; /* CLOCK_REALTIME at `open_ns`. */
    uint32_t is_helper;   /* One of gpuprof's own processes, such as the sampler. */
    char text[];          /* The host name, NUL, then the command line joined by spaces. */
};

/* Records may still follow, from exit handlers or after a failed exec. The last ending counts, and
 * a later one with `withdrawn` set takes it back. */
struct record_end {
    struct record_header header;
    uint16_t ending; /* enum ending */
    uint16_t withdrawn;
    int64_t time_ns;
};

/* From `gpuprof run`: when it saw that a process had let go of its spool. One that is killed holds
 * its memory until then, however long ago its last record was. */
struct record_gone {
    struct record_header header;
    int32_t pid;
    int64_t start_ns; /* As in its `record_process`. */
    int64_t time_ns;
};

/* A row of `capture`, such as `cupti_version`, `driver_version` or `counters`. */
struct record_fact {
    struct record_header header;
    char text[]; /* The key, NUL, then the value. */
};

/* One line for the user: what is missing, and how to get it. */
struct record_notice {
    struct record_header header;
    uint32_t makes_incomplete;
    char text[];
};

struct record_loss {
    struct record_header header;
    uint32_t kind; /* enum loss_kind */
    uint64_t count;
};

struct record_string {
    struct record_header header;
    uint32_t id;
    char text[];
};

/* X(column of `devices`, suffix of its CU_DEVICE_ATTRIBUTE_) */
#define DEVICE_ATTRIBUTES(X)                                             \
    X(compute_major, COMPUTE_CAPABILITY_MAJOR)                           \
    X(compute_minor, COMPUTE_CAPABILITY_MINOR)                           \
    X(sm_count, MULTIPROCESSOR_COUNT)                                    \
    X(warp_size, WARP_SIZE)                                              \
    X(max_threads_per_block, MAX_THREADS_PER_BLOCK)                      \
    X(max_threads_per_sm, MAX_THREADS_PER_MULTIPROCESSOR)                \
    X(max_blocks_per_sm, MAX_BLOCKS_PER_MULTIPROCESSOR)                  \
    X(registers_per_block, MAX_REGISTERS_PER_BLOCK)                      \
    X(registers_per_sm, MAX_REGISTERS_PER_MULTIPROCESSOR)                \
    X(shared_bytes_per_block, MAX_SHARED_MEMORY_PER_BLOCK)               \
    X(shared_bytes_per_block_optin, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)   \
    X(shared_bytes_per_sm, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)         \
    X(reserved_shared_bytes_per_block, RESERVED_SHARED_MEMORY_PER_BLOCK) \
    X(l2_bytes, L2_CACHE_SIZE)                                           \
    X(sm_clock_khz, CLOCK_RATE)                                          \
    X(memory_clock_khz, MEMORY_CLOCK_RATE)                               \
    X(memory_bus_bits, GLOBAL_MEMORY_BUS_WIDTH)                          \
    X(copy_engines, ASYNC_ENGINE_COUNT)                                  \
    X(fp32_to_fp64_ratio, SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO)

/* Every visible device, in order, before any record that names one. */
struct record_device {
    struct record_header header;
    uint32_t device;
    uint8_t uuid[16];
    uint64_t memory_bytes;
#define X(column, attribute) int32_t column; /* -1 if unknown. */
    DEVICE_ATTRIBUTES(X)
#undef X
    char text[]; /* The name. */
};

/* The process made a context on this device, so the device is in use. Written at once. */
struct record_context {
    struct record_header header;
    uint32_t device;
};

struct record_thread {
    struct record_header header;
    uint32_t id;
    int32_t tid;
    char text[]; /* The name. */
};

/* An ELF file that is mapped into the process. */
struct record_module {
    struct record_header header;
    uint32_t id;
    uint32_t build_id_size;
    uint8_t build_id[32];
    char text[]; /* The absolute path. */
};

struct stack_frame {
    /* Native: a return address less the module's load bias, so look up `address - 1`; in a CPU
     * fault's stack, the faulting instruction's address plus 1. Python: the line number. */
    uint64_t address;
    uint32_t source;   /* Native: a module id, or 0. Python: the string id of the file. */
    uint32_t function; /* Native: 0. Python: the string id of the function's name. */
};

/* Native frames, innermost first, then Python frames, innermost first. gpuprof's own frames are
 * left out; CUPTI's and the driver's may be there. The Python frames of a call made on an autograd
 * thread are those of the thread that waits for it. */
struct record_stack {
    struct record_header header;
    uint32_t id;
    uint32_t count;
    uint32_t unused;
    struct stack_frame frames[];
};

/* A nesting of open NVTX ranges. */
struct record_range_path {
    struct record_header header;
    uint32_t id, parent;
    uint32_t name; /* String id. */
};

/* Everything that repeated API calls share. Calls are hooked in the driver, so `api` is a driver
 * name without its version or stream suffix, such as cuMemcpyHtoD; the stack shows which runtime
 * function, if any, the program called. */
struct record_origin {
    struct record_header header;
    uint32_t id, thread;
    uint32_t api;       /* String id. */
    uint32_t api_class; /* enum api_class */
    uint32_t stack, range_path;
};

/* One API call. Its times leave out the profiler's. A runtime call that makes several driver calls
 * gives them one correlation id, and GPU work belongs to the last of them that launches, copies or
 * sets. Correlation ids wrap. A launch under stream capture has a call and no GPU work. */
struct record_call {
    struct record_header header;
    uint32_t correlation, origin;
    int32_t result; /* CUresult */
    int64_t start_ns, end_ns;
};

/* What launches of one kernel shape share. */
struct shape_key {
    uint32_t name; /* String id of the mangled name. */
    uint32_t device;
    uint32_t grid[3], block[3];
    uint32_t cluster[3]; /* Zeros without clusters. */
    uint32_t static_shared_bytes, dynamic_shared_bytes;
    uint32_t registers;
    uint32_t local_bytes;  /* For each thread. */
    int32_t carveout_pct;  /* The shared-memory carve-out asked for, or -1. */
    uint32_t cache_config; /* CUfunc_cache, as asked for. */
};

struct record_shape {
    struct record_header header;
    uint32_t id;
    struct shape_key key;
    uint32_t shared_config_bytes; /* An SM's carve-out, from the first launch to show one; or 0. */
    uint32_t max_active_clusters; /* On the whole device; 0 if unknown. */
};

enum launch_flags {
    LAUNCH_COUNTED = 1,         /* Ran alone under the counters. */
    LAUNCH_START_ESTIMATED = 2, /* Replayed or patched: the duration is from an undisturbed pass. */
};

/* A kernel or transfer whose times CUPTI lost is still written, with both times 0. */
struct record_kernel {
    struct record_header header;
    uint32_t correlation, shape;
    uint32_t stream; /* CUPTI's id, unique in the process. */
    int64_t start_ns, end_ns;
    uint32_t graph; /* 0 outside graphs. All nodes of a graph launch share its correlation id. */
    uint32_t flags; /* enum launch_flags */
};

struct record_transfer {
    struct record_header header;
    uint32_t correlation, device, stream;
    int64_t start_ns, end_ns;
    uint64_t bytes;
    uint32_t graph;
    uint32_t copies;     /* More than 1 where CUPTI timed a batch as a whole. */
    uint8_t direction;   /* enum direction */
    uint8_t pageable;    /* One side is pageable host memory. */
    int16_t peer_device; /* The other device of a peer copy, or -1. */
};

/* A finished NVTX range, or a mark if the times are equal. Ranges still open at the end are closed
 * then. Its name is the last of its path. */
struct record_range {
    struct record_header header;
    uint32_t thread, path;
    uint32_t unused;
    int64_t start_ns, end_ns;
};

struct record_span {
    struct record_header header;
    uint16_t kind; /* enum span_kind */
    uint16_t unused;
    uint32_t thread; /* 0 for the whole process. */
    uint32_t unused2;
    int64_t start_ns, end_ns;
};

/* Allocations and frees are in the order in which they happened, and are written also outside the
 * window of capture. Destroying a context writes a free, with no origin, for all that it held. */
struct record_alloc {
    struct record_header header;
    uint32_t origin;
    uint64_t address, bytes;
    int64_t time_ns;
    int32_t device;  /* -1 for host memory. */
    uint16_t kind;   /* enum memory_kind */
    uint16_t failed; /* Out of memory: there is no address. */
};

struct record_free {
    struct record_header header;
    uint32_t origin;
    uint64_t address;
    int64_t time_ns;
    uint32_t kind; /* The allocation's. */
};

/* The bytes that a stream-ordered pool reserves have changed. */
struct record_pool {
    struct record_header header;
    int32_t device;
    uint64_t pool, reserved_bytes;
    int64_t time_ns;
};

/* These arrive late: the allocation may have been freed, and its address used again. */
struct record_unified {
    struct record_header header;
    uint8_t event;     /* enum unified_event */
    uint8_t direction; /* Migrations: enum direction. */
    uint8_t cause;     /* Migrations: enum migration_cause. */
    uint8_t is_write;  /* GPU faults. */
    int64_t start_ns, end_ns;
    uint64_t address;
    uint64_t value; /* Faults: how many. Migrations and thrashing: bytes. */
    int32_t device; /* -1 for a CPU fault. */
    uint32_t stack; /* CPU faults: one frame. */
};

struct measured_value {
    uint32_t counter;     /* enum counter */
    uint32_t correlation; /* The launch that gave this value. */
    uint32_t ordinal;     /* Which launch of its shape that was, from 0, not counting graphs. */
    uint32_t unused;
    double value;
};

/* Exact counters for one amount of work in one shape. It follows the kernel records of all the
 * launches that it names. A later record with the same id replaces it, with more values. The first
 * value is the duration, of the launch that leads the measurement. */
struct record_measurement {
    struct record_header header;
    uint32_t id, shape;
    uint32_t count;
    struct measured_value values[];
};

/* Why a shape has no counters or lacks some. The last record for a shape counts. */
struct record_skip {
    struct record_header header;
    uint32_t shape;
    uint32_t reason; /* enum skip_reason, or SKIP_REASON_COUNT once nothing is missing. */
};
