/* The inside of the fake driver. */
#pragma once

#include "tests/double/link.h"

#define DEVICE_BYTES ((size_t)80 << 30)

extern const struct tool *tool;     /* NULL until CUPTI is loaded. */
extern pthread_mutex_t device_lock; /* Guards streams, queues and allocations. */

struct call {
    CUpti_CallbackId id;
    CUpti_CallbackData data;
    uint64_t correlation_data;
    CUresult result;
};

extern _Thread_local uint32_t current_correlation;
CUcontext current_context(void);
CUcontext device_context(int device);
void notify_resource(CUpti_CallbackId id, CUcontext context, CUstream stream);

/* False, with the result set, if the call cannot go ahead. */
bool call_enter(struct call *call);
CUresult call_exit(struct call *call);

/* The body of an entry point: its name, the kernel's name or NULL, what it does, its arguments. */
#define API_OF_KERNEL(name, ...) API_VERSIONED(name, __VA_ARGS__)
#define API(name, ...) API_VERSIONED(name, NULL, __VA_ARGS__)
#define API_VERSIONED(name, symbol, action, ...)                                                   \
    name##_params params = {__VA_ARGS__};                                                          \
    struct call call = {CUPTI_DRIVER_TRACE_CBID_##name,                                            \
                        {.functionName = #name, .functionParams = &params, .symbolName = symbol}}; \
    if (call_enter(&call))                                                                         \
        call.result = (action);                                                                    \
    return call_exit(&call)

/* An action that only stores its answer. */
#define ANSWER(out, value) (*(out) = (value), CUDA_SUCCESS)

/* Tells CUPTI of the kernel's module, once. */
void cubin_announce(struct double_kernel *kernel);

static inline struct double_kernel *kernel_of(CUfunction function) {
    return (struct double_kernel *)function;
}

struct CUgraph_st {
    uint32_t id;
    size_t count;
    struct work nodes[64];
};

struct CUstream_st {
    CUcontext context; /* NULL once destroyed. */
    uint32_t id;
    bool is_legacy, is_blocking;
    struct queued *queue;
    size_t queued;
    int64_t free_ns; /* When its last work ended. */
    CUgraph capture;
    bool capture_invalid;
};

/* queue.c */
CUstream stream_create(CUcontext context, bool is_blocking);
/* Turns the handles of default streams into streams. */
CUstream stream_resolve(CUstream handle);
CUresult stream_submit(CUstream handle, struct work work);
bool context_is_capturing(CUcontext context);
void context_destroy_streams(CUcontext context);
/* Work is numbered as it is submitted. A NULL stream stands for all of the context's. */
uint64_t work_submitted(void);
CUresult work_query(CUcontext context, CUstream stream, uint64_t up_to);
CUresult work_wait(CUcontext context, CUstream stream, uint64_t up_to);

/* memory.c and managed.c */
struct block {
    CUdeviceptr address;
    size_t bytes;
    CUpti_ActivityMemoryKind kind;
    CUcontext context;
    bool pooled, borrowed, on_device;
    int moves;
    struct block *next;
};

/* These two need `device_lock`. NULL is pageable memory. */
struct block *block_at(CUdeviceptr address);
void fault_in(const struct work *work);
void context_free_memory(CUcontext context);
