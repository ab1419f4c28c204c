/* The closed sets of words that spools hold as numbers and databases as text.
 *
 * Each list makes `enum NAME`, its `..._COUNT`, and `NAME_words`, which is indexed by the enum. */
#pragma once

/* What an API call is for. */
#define API_CLASSES(X)                                                                          \
    X(API_LAUNCH, "launch")                                                                     \
    X(API_GRAPH_LAUNCH, "graph_launch")                                                         \
    X(API_COPY, "copy")                                                                         \
    X(API_MEMSET, "memset")                                                                     \
    X(API_PREFETCH, "prefetch") /* Managed-memory prefetches and advice. */                     \
    X(API_ALLOC, "alloc")                                                                       \
    X(API_FREE, "free")                                                                         \
    X(API_SYNC, "sync")       /* The host waits for a device, a stream or an event. */          \
    X(API_MODULE, "module")   /* Loading or compiling device code, or instantiating a graph. */ \
    X(API_CONTEXT, "context") /* Creating or destroying a context. */

#define DIRECTIONS(X)                       \
    X(DIRECTION_NONE, NULL) /* A memset. */ \
    X(DIRECTION_HTOD, "HtoD")               \
    X(DIRECTION_DTOH, "DtoH")               \
    X(DIRECTION_DTOD, "DtoD")               \
    X(DIRECTION_HTOH, "HtoH")               \
    X(DIRECTION_PEER, "PtoP")

#define MEMORY_KINDS(X)                                                                           \
    X(MEMORY_DEVICE, "device") /* cudaMalloc, pitched included. */                                \
    X(MEMORY_ARRAY, "array")   /* The address is the array's handle. */                           \
    X(MEMORY_MANAGED, "managed")                                                                  \
    X(MEMORY_PINNED, "pinned")                                                                    \
    X(MEMORY_REGISTERED, "registered")                                                            \
    X(MEMORY_POOLED, "pooled") /* cudaMallocAsync: bytes used, inside a pool's reserved bytes. */ \
    X(MEMORY_VIRTUAL, "virtual") /* cuMemCreate. The address is the handle. */

#define MIGRATION_CAUSES(X)                                                                       \
    X(CAUSE_UNKNOWN, NULL)                                                                        \
    X(CAUSE_USER, "user") /* cudaMemPrefetchAsync. */                                             \
    X(CAUSE_FAULT, "fault")                                                                       \
    X(CAUSE_SPECULATION, "speculation") /* The driver moved the neighbours of a faulting page. */ \
    X(CAUSE_EVICTION, "eviction")                                                                 \
    X(CAUSE_ACCESS_COUNTERS, "access_counters")

#define UNIFIED_EVENTS(X)             \
    X(UNIFIED_CPU_FAULT, "cpu_fault") \
    X(UNIFIED_GPU_FAULT, "gpu_fault") \
    X(UNIFIED_MIGRATION, "migration") \
    X(UNIFIED_THRASHING, "thrashing") \
    X(UNIFIED_THROTTLING, "throttling")

/* Spans of time that belong to no API call of the program. */
#define SPAN_KINDS(X)                                                                           \
    X(SPAN_PROFILER_SETUP, "profiler_setup")                                                    \
    X(SPAN_PROFILER_COUNTING, "profiler_counting") /* Includes the counted launch itself. */    \
    X(SPAN_PROFILER_FLUSH, "profiler_flush")                                                    \
    X(SPAN_MODULE_LOAD, "module_load")     /* Lazy loading or compiling inside another call. */ \
    X(SPAN_NOT_RECORDING, "not_recording") /* Outside the window of capture. */

/* Why a kernel shape has no counters, or not all of them. */
#define SKIP_REASONS(X)                                                            \
    X(SKIP_OFF, "counters were off")                                               \
    X(SKIP_UNAVAILABLE, "counters were unavailable")                               \
    X(SKIP_NOT_CHOSEN, "not chosen by --kernel, --range, --launch-skip or --like") \
    X(SKIP_BUDGET, "the counter budget went to kernels with more GPU time")        \
    X(SKIP_GRAPH, "launched only from graphs")                                     \
    X(SKIP_COMMUNICATION, "communication kernels are never counted")               \
    X(SKIP_MAY_WAIT, "never seen to finish alone, so it may wait for other work")  \
    X(SKIP_POLLS, "its code can wait for other work, so it needs --counters all")  \
    X(SKIP_GPU_BUSY, "other GPU work was always running")                          \
    X(SKIP_TOO_FEW_LAUNCHES,                                                       \
      "unsafe to replay, and launched too few times to count without replay")      \
    X(SKIP_FAILED, "CUPTI failed to count it")                                     \
    X(SKIP_DRIFTED, "it slowed as a throttled GPU does, so it needs --counters all")

/* Records that were lost or arrived damaged. The words are keys of `capture`. */
#define LOSS_KINDS(X)                        \
    X(LOSS_DROPPED, "dropped_records")       \
    X(LOSS_INCOMPLETE, "incomplete_records") \
    X(LOSS_ZERO_TIME, "zero_time_records")

/* How recording ended in a process. A spool without an ending was cut off. */
#define ENDINGS(X)                                                                               \
    X(ENDING_EXIT, "exit")                                                                       \
    X(ENDING_EXEC, "exec")                                                                       \
    X(ENDING_WINDOW, "window")   /* --duration had run out, and the program went on. */          \
    X(ENDING_STOPPED, "stopped") /* Recording failed and the program went on; a notice says why. \
                                  */

#define VOCABULARIES(X)                                         \
    X(api_class, API_CLASSES, API_CLASS_COUNT)                  \
    X(direction, DIRECTIONS, DIRECTION_COUNT)                   \
    X(memory_kind, MEMORY_KINDS, MEMORY_KIND_COUNT)             \
    X(migration_cause, MIGRATION_CAUSES, MIGRATION_CAUSE_COUNT) \
    X(unified_event, UNIFIED_EVENTS, UNIFIED_EVENT_COUNT)       \
    X(span_kind, SPAN_KINDS, SPAN_KIND_COUNT)                   \
    X(skip_reason, SKIP_REASONS, SKIP_REASON_COUNT)             \
    X(loss_kind, LOSS_KINDS, LOSS_KIND_COUNT)                   \
    X(ending, ENDINGS, ENDING_COUNT)

#define VOCABULARY_ID(id, word) id,
#define VOCABULARY_DECLARE(name, list, count) \
    enum name { list(VOCABULARY_ID) count };  \
    extern const char *const name##_words[count];
VOCABULARIES(VOCABULARY_DECLARE)
