/* The inside of the fake CUPTI. */
#pragma once

#include "tests/double/link.h"

extern uint32_t api_version;

/* The innermost callback that this thread is in. */
enum place { OUTSIDE, IN_CALL_ENTRY, IN_CALL_EXIT, IN_RESOURCE_CALLBACK, IN_BUFFER_CALLBACK };
extern _Thread_local enum place place;

#define AT_PLACE(where, statement) \
    do {                           \
        enum place outer = place;  \
        place = (where);           \
        statement;                 \
        place = outer;             \
    } while (0)

void notify_subscriber(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
void forget_subscriber(void);

/* buffers.c */
bool kind_is_enabled(CUpti_ActivityKind kind);
size_t record_size(CUpti_ActivityKind kind);
/* Copies a record into this thread's buffer, which is held back until `record_complete`. NULL if
 * the record was dropped. */
struct pending *record_begin(const void *record);
/* The times go at `offset`. It calls no callback. */
void record_complete(struct pending *pending, size_t offset, uint64_t start, uint64_t end);
/* The record will never be complete. */
void record_abandon(struct pending *pending);
void record_drop(void);

/* records.c */
void work_submit(struct work *work);
void work_finish(const struct work *work);
void work_abandon(const struct work *work);
void unified_add(const CUpti_ActivityUnifiedMemoryCounter2 *record);
/* Unified-memory records reach the buffers late. */
void unified_drain(void);
void module_loaded(uint32_t correlation, int64_t start_ns, int64_t end_ns);

/* metrics.c */
enum { MAX_PASSES = 16, MAX_RANGES = 96 };

struct config_image {
    size_t passes, count;
    bool patches_kernels;
    struct {
        uint32_t name_hash, pass;
    } metrics[128];
};

/* What ran inside a range in one pass. */
struct tally {
    bool taken;
    int64_t duration_ns, tensor_ns;
    int traced_launches;
};

struct counter_image {
    uint32_t magic;
    struct config_image config;
    size_t range_count;
    struct range {
        char name[16];
        struct tally passes[MAX_PASSES];
    } ranges[MAX_RANGES];
};

/* range_profiler.c */
struct counting count_launch(const struct work *work);
