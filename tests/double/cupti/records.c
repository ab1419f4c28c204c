/* Activity records, laid out as the pretended version lays them out. Later versions only add to
 * the end of the structs of 12.6. */
#include <search.h>
#include <stdatomic.h>
#include <string.h>

#include "tests/double/cupti/sampling.h"

#define KIND(name) CUPTI_ACTIVITY_KIND_##name

union record {
    CUpti_Activity any;
    CUpti_ActivityKernel9 kernel;
    struct {
        CUpti_ActivityMemcpy5 copy;
        uint64_t copy_count;
    };
    CUpti_ActivityMemcpyPtoP4 peer;
    CUpti_ActivityMemset4 set;
    CUpti_ActivityUnifiedMemoryCounter2 unified;
    CUpti_ActivityOverhead3 overhead;
    uint8_t room[256];
};

size_t record_size(CUpti_ActivityKind kind) {
    enum { V12_8 = 26, V13_0 = 130000, V13_1 = 130100 };
    switch (kind) {
    case KIND(CONCURRENT_KERNEL):
        return sizeof(CUpti_ActivityKernel9) + 8 * (api_version >= V13_0) +
               8 * (api_version >= V13_1);
    case KIND(MEMCPY):
        return sizeof(CUpti_ActivityMemcpy5) + 8 * (api_version >= V12_8);
    case KIND(MEMCPY2):
        return sizeof(CUpti_ActivityMemcpyPtoP4);
    case KIND(MEMSET):
        return sizeof(CUpti_ActivityMemset4);
    case KIND(UNIFIED_MEMORY_COUNTER):
        return sizeof(CUpti_ActivityUnifiedMemoryCounter2) + 40 * (api_version >= V12_8);
    case KIND(OVERHEAD):
        return sizeof(CUpti_ActivityOverhead3);
    default:
        return 0;
    }
}

static int64_t drop_every, zero_time_every, realtime_offset;

__attribute__((constructor)) static void read_settings(void) {
    drop_every = setting("DOUBLE_DROP_EVERY", INT64_MAX);
    zero_time_every = setting("DOUBLE_ZERO_TIME_EVERY", INT64_MAX);
    /* The least of several readings is the one that no other process interrupted. */
    realtime_offset = INT64_MAX;
    for (int i = 0; i < 5; i++) {
        int64_t now = clock_now_ns(), offset = clock_read_ns(CLOCK_REALTIME) - now;
        realtime_offset = offset < realtime_offset ? offset : realtime_offset;
    }
}

static uint64_t activity_time(int64_t time_ns) {
    return time_ns ? (uint64_t)(time_ns + realtime_offset) : 0;
}

#define COMMON_FIELDS(work)                                                                     \
    .deviceId = (work)->context->device, .contextId = (work)->context->id,                      \
    .streamId = (work)->stream, .correlationId = (work)->correlation, .graphId = (work)->graph, \
    .graphNodeId = (uint64_t)(work)->graph << 32

/* CUPTI's names outlive the program's kernels. */
static const char *lasting_name(const char *name) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *names;
    HOLD(&lock);
    int (*compare)(const void *, const void *) = (__typeof__(compare))strcmp;
    return *(char **)(tfind(name, &names, compare) ?: tsearch(strdup(name), &names, compare));
}

static CUpti_ActivityKernel9 kernel_record(const struct work *work) {
    /* In the real one, making a graph is enough. */
    static _Thread_local bool has_launched_graph;
    has_launched_graph |= work->graph;
    bool has_carve_out = work->graph || !has_launched_graph;
    return (CUpti_ActivityKernel9){
        .kind = KIND(CONCURRENT_KERNEL),
        COMMON_FIELDS(work),
        .name = lasting_name(work->kernel->name),
        .gridX = work->grid[0],
        .gridY = work->grid[1],
        .gridZ = work->grid[2],
        .blockX = work->block[0],
        .blockY = work->block[1],
        .blockZ = work->block[2],
        .clusterX = work->cluster[0],
        .clusterY = work->cluster[1],
        .clusterZ = work->cluster[2],
        .maxActiveClusters = work->cluster[0] ? DOUBLE_ACTIVE_CLUSTERS : 0,
        .registersPerThread = DOUBLE_REGISTERS,
        .dynamicSharedMemory = work->shared_bytes,
        .sharedMemoryExecuted = has_carve_out ? 32 << 10 : 0,
        .cacheConfig.config.requested = has_carve_out ? work->kernel->cache_config : 0,
    };
}

static void fill_copy(union record *record, const struct work *work) {
    bool from_device = work->source_device >= 0, to_device = work->target_device >= 0;
#define COPY_FIELDS                                                          \
    COMMON_FIELDS(work), .bytes = work->bytes, .srcKind = work->source_kind, \
                         .dstKind = work->target_kind
    if (from_device && to_device && work->source_device != work->target_device) {
        record->peer = (CUpti_ActivityMemcpyPtoP4){.kind = KIND(MEMCPY2),
                                                   COPY_FIELDS,
                                                   .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
                                                   .srcDeviceId = work->source_device,
                                                   .dstDeviceId = work->target_device};
        return;
    }
    static const uint8_t kinds[2][2] = {
        {CUPTI_ACTIVITY_MEMCPY_KIND_HTOH, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD},
        {CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD}};
    record->copy = (CUpti_ActivityMemcpy5){
        .kind = KIND(MEMCPY), COPY_FIELDS, .copyKind = kinds[from_device][to_device]};
    record->copy_count = work->copies;
}

void work_submit(struct work *work) {
    static _Atomic int64_t records;
    union record record = {.room = {0}};
    if (work->kind == WORK_KERNEL)
        record.kernel = kernel_record(work);
    else if (work->kind == WORK_COPY)
        fill_copy(&record, work);
    else
        record.set = (CUpti_ActivityMemset4){.kind = KIND(MEMSET),
                                             COMMON_FIELDS(work),
                                             .bytes = work->bytes,
                                             .memoryKind = work->target_kind};
    source_work_submitted(work);
    work->record = NULL;
    if (!kind_is_enabled(record.any.kind))
        return;
    if (++records % drop_every)
        work->record = record_begin(&record);
    else
        record_drop();
}

void work_finish(const struct work *work) {
    static int64_t records;
    _Static_assert(offsetof(CUpti_ActivityKernel9, start) == 16 &&
                       offsetof(CUpti_ActivityMemcpy5, start) == 16 &&
                       offsetof(CUpti_ActivityMemcpyPtoP4, start) == 16 &&
                       offsetof(CUpti_ActivityMemset4, start) == 16,
                   "all work has its times in one place");
    pm_work_finished(work);
    bool timed = __atomic_add_fetch(&records, 1, __ATOMIC_RELAXED) % zero_time_every;
    record_complete(work->record, 16, timed ? activity_time(work->start_ns) : 0,
                    timed ? activity_time(work->end_ns) : 0);
}

void work_abandon(const struct work *work) {
    record_abandon(work->record);
}

static void add_finished(const union record *record, size_t offset, int64_t start, int64_t end) {
    struct pending *pending = kind_is_enabled(record->any.kind) ? record_begin(record) : NULL;
    if (pending)
        record_complete(pending, offset, activity_time(start), activity_time(end));
}

void module_loaded(uint32_t correlation, int64_t start_ns, int64_t end_ns) {
    union record record = {.room = {0}};
    record.overhead = (CUpti_ActivityOverhead3){
        .kind = KIND(OVERHEAD),
        .overheadKind = CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING,
        .objectKind = CUPTI_ACTIVITY_OBJECT_THREAD,
        .objectId.pt = {(uint32_t)getpid(), (uint32_t)pthread_self()},
        .correlationId = correlation,
    };
    add_finished(&record, offsetof(CUpti_ActivityOverhead3, start), start_ns, end_ns);
}

static pthread_mutex_t unified_lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_ActivityUnifiedMemoryCounter2 unified[4096];
static size_t unified_added, unified_drained;
static atomic_bool configured[CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_COUNT];

CUptiResult
cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig *config,
                                           uint32_t count) {
    if (!double_is_initialized())
        return CUPTI_ERROR_NOT_INITIALIZED;
    if (kind_is_enabled(KIND(UNIFIED_MEMORY_COUNTER)))
        return CUPTI_ERROR_INVALID_OPERATION;
    for (uint32_t i = 0; i < count; i++)
        configured[config[i].kind] = config[i].enable;
    return CUPTI_SUCCESS;
}

void unified_add(const CUpti_ActivityUnifiedMemoryCounter2 *record) {
    if (!configured[record->counterKind] || !kind_is_enabled(KIND(UNIFIED_MEMORY_COUNTER)))
        return;
    HOLD(&unified_lock);
    if (unified_added - unified_drained == COUNT_OF(unified))
        record_drop();
    else
        unified[unified_added++ % COUNT_OF(unified)] = *record;
}

static bool take_unified(union record *record) {
    HOLD(&unified_lock);
    if (unified_drained == unified_added)
        return false;
    record->unified = unified[unified_drained++ % COUNT_OF(unified)];
    record->unified.kind = KIND(UNIFIED_MEMORY_COUNTER);
    record->unified.processId = (uint32_t)getpid();
    return true;
}

void unified_drain(void) {
    union record record = {.room = {0}};
    while (take_unified(&record))
        add_finished(&record, offsetof(CUpti_ActivityUnifiedMemoryCounter2, start),
                     (int64_t)record.unified.start, (int64_t)record.unified.end);
}
