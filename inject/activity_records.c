#include "inject/activity_records.h"

#include <stdatomic.h>

#include "common/clock.h"
#include "gpu/cupti.h"
#include "inject/audit.h"
#include "inject/counters/counters.h"
#include "inject/functions.h"
#include "inject/origin.h"
#include "inject/shapes.h"
#include "inject/spool.h"
#include "inject/window.h"

/* From CUPTI 12.6 to 13.x, newer layouts of these records only add fields at the end, so the oldest
 * names serve for all. The one newer field that is read is guarded by the loaded version. */
typedef CUpti_ActivityKernel9 kernel_record;
typedef CUpti_ActivityMemcpy5 copy_record;
typedef CUpti_ActivityUnifiedMemoryCounter2 unified_record;
struct batch_copy_record {
    copy_record copy;
    uint64_t copy_count;
};
enum { FIRST_VERSION_WITH_BATCHES = 1208 };

enum { RECENT_SHAPES = 128 };

/* The state of converting one buffer. */
struct batch {
    int64_t now_ns, offset_ns, earlier_offset_ns, step_seen_ns;
    uint64_t losses[LOSS_KIND_COUNT], eager_kernels, graph_kernels;
    /* Within a buffer, a name's address stands for the name. */
    struct {
        const char *name;
        struct shape_key key;
        bool has_carve_out;
        const struct shape *shape;
    } recent[RECENT_SHAPES];
    size_t used;
    _Alignas(8) char records[8192];
};

/* CUPTI stamps records with the wall clock, which can be set while we run. */
static void read_clocks(struct batch *batch) {
    static _Atomic int64_t offset_ns, earlier_offset_ns, step_seen_ns;
    int64_t best_gap_ns = INT64_MAX, measured_ns = 0;
    for (int attempt = 0; attempt < 3; attempt++) {
        int64_t before_ns = clock_now_ns(), wall_ns = clock_read_ns(CLOCK_REALTIME);
        batch->now_ns = clock_now_ns();
        if (batch->now_ns - before_ns < best_gap_ns) {
            best_gap_ns = batch->now_ns - before_ns;
            measured_ns = wall_ns - before_ns - best_gap_ns / 2;
        }
    }
    if (llabs(measured_ns - offset_ns) > NS_PER_MS + best_gap_ns) {
        earlier_offset_ns = atomic_exchange(&offset_ns, measured_ns) ?: measured_ns;
        step_seen_ns = batch->now_ns;
    }
    batch->step_seen_ns = step_seen_ns;
    batch->offset_ns = offset_ns;
    batch->earlier_offset_ns = earlier_offset_ns;
}

static int64_t spool_time(const struct batch *batch, uint64_t wall_ns) {
    int64_t time_ns = (int64_t)wall_ns - batch->offset_ns;
    int64_t other_ns = (int64_t)wall_ns - batch->earlier_offset_ns;
    bool is_from_before_step = other_ns <= batch->step_seen_ns &&
                               llabs(batch->now_ns - other_ns) < llabs(batch->now_ns - time_ns);
    return is_from_before_step ? other_ns : time_ns;
}

/* Leaves both times 0, and says which kind of loss that is, if CUPTI lost either. */
static enum loss_kind read_times(const struct batch *batch, uint64_t start, uint64_t end,
                                 int64_t *start_ns, int64_t *end_ns) {
    if (!start && !end)
        return LOSS_ZERO_TIME;
    if (!start || end < start)
        return LOSS_INCOMPLETE;
    *start_ns = spool_time(batch, start);
    *end_ns = *start_ns + (int64_t)(end - start);
    return LOSS_KIND_COUNT;
}

static void write_out(struct batch *batch) {
    spool_append(batch->records, batch->used);
    batch->used = 0;
}

static void add(struct batch *batch, const void *record, size_t size, enum loss_kind loss) {
    if (batch->used + size > sizeof batch->records)
        write_out(batch);
    memcpy(batch->records + batch->used, record, size);
    batch->used += size;
    if (loss != LOSS_KIND_COUNT)
        batch->losses[loss]++;
}

static const struct shape *find_shape(struct batch *batch, const kernel_record *from) {
    const char *name = from->name ?: "(unnamed)";
    struct shape_key key = {
        .device = from->deviceId,
        .grid = {from->gridX, from->gridY, from->gridZ},
        .block = {from->blockX, from->blockY, from->blockZ},
        .cluster = {from->clusterX, from->clusterY, from->clusterZ},
        .static_shared_bytes = from->staticSharedMemory,
        .dynamic_shared_bytes = from->dynamicSharedMemory,
        .registers = from->registersPerThread,
        .local_bytes = from->localMemoryPerThread,
        .carveout_pct =
            from->isSharedMemoryCarveoutRequested ? from->sharedMemoryCarveoutRequested : -1,
        .cache_config = from->cacheConfig.config.requested,
    };
    size_t slot = ((uintptr_t)name / 16 * 31 + key.grid[0]) % RECENT_SHAPES;
    __typeof__(batch->recent[0]) *recent = &batch->recent[slot];
    bool has_carve_out = from->sharedMemoryExecuted;
    if (recent->name == name && recent->has_carve_out == has_carve_out &&
        memcmp(&recent->key, &key, sizeof key) == 0)
        return recent->shape;
    if (counters_own_kernel(name))
        return NULL;
    struct record_shape record = {.key = key,
                                  .shared_config_bytes = from->sharedMemoryExecuted,
                                  .max_active_clusters = from->maxActiveClusters};
    struct function_build build = {key.block[0] * key.block[1] * key.block[2],
                                   key.dynamic_shared_bytes};
    record.key.name = functions_find(name).name;
    struct function_traits traits = functions_traits(name, build);
    record.key.local_bytes = traits.local_bytes ?: key.local_bytes;
    if (!has_carve_out) {
        record.key.carveout_pct = traits.carveout_pct;
        record.key.cache_config = traits.cache_config;
    }
    const struct shape *shape = shapes_find(record, name);
    if (shape)
        *recent = (__typeof__(*recent)){name, key, has_carve_out, shape};
    else
        batch->losses[LOSS_DROPPED]++;
    return shape;
}

static void convert_kernel(struct batch *batch, const kernel_record *from) {
    const struct shape *shape = find_shape(batch, from);
    if (!shape)
        return;
    struct record_kernel record = {RECORD_HEADER(RECORD_KERNEL, record_kernel), from->correlationId,
                                   shape->id, from->streamId, .graph = from->graphId};
    enum loss_kind loss =
        read_times(batch, from->start, from->end, &record.start_ns, &record.end_ns);
    ++*(record.graph ? &batch->graph_kernels : &batch->eager_kernels);
    if (shape->kernel)
        counters_kernel_ran(shape->kernel, &record);
    add(batch, &record, sizeof record, loss);
    /* The thread that counted it is about to write a measurement, which must come after it. */
    if (record.flags) {
        write_out(batch);
        counters_launch_written();
    }
}

static enum direction copy_direction(uint8_t kind) {
    switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return DIRECTION_HTOD;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        return DIRECTION_DTOH;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
        return DIRECTION_HTOH;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
        return DIRECTION_PEER;
    default:
        return DIRECTION_DTOD;
    }
}

/* The three kinds of transfer have these fields in common, at different places. */
#define ADD_TRANSFER(batch, from, ...)                                                       \
    do {                                                                                     \
        struct record_transfer record = {RECORD_HEADER(RECORD_TRANSFER, record_transfer),    \
                                         (from)->correlationId,                              \
                                         (from)->deviceId,                                   \
                                         (from)->streamId,                                   \
                                         .bytes = (from)->bytes,                             \
                                         .graph = (from)->graphId,                           \
                                         __VA_ARGS__};                                       \
        enum loss_kind loss =                                                                \
            read_times(batch, (from)->start, (from)->end, &record.start_ns, &record.end_ns); \
        add(batch, &record, sizeof record, loss);                                            \
    } while (0)

static void convert_copy(struct batch *batch, const copy_record *from) {
    uint64_t copies = cupti.version >= FIRST_VERSION_WITH_BATCHES
                          ? ((const struct batch_copy_record *)from)->copy_count
                          : 1;
    ADD_TRANSFER(batch, from, .copies = (uint32_t)copies ?: 1,
                 .direction = copy_direction(from->copyKind),
                 .pageable = from->srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
                             from->dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
                 .peer_device = -1);
}

static void convert_peer_copy(struct batch *batch, const CUpti_ActivityMemcpyPtoP4 *from) {
    uint32_t peer = from->deviceId == from->srcDeviceId ? from->dstDeviceId : from->srcDeviceId;
    ADD_TRANSFER(batch, from, .copies = 1, .direction = DIRECTION_PEER,
                 .peer_device = (int16_t)peer);
}

static void convert_memset(struct batch *batch, const CUpti_ActivityMemset4 *from) {
    ADD_TRANSFER(batch, from, .copies = 1, .peer_device = -1);
}

static void describe_migration(struct record_unified *record, const unified_record *from,
                               enum direction direction) {
    static const uint8_t causes[] = {
        [CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_USER] = CAUSE_USER,
        [CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_COHERENCE] = CAUSE_FAULT,
        [CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_PREFETCH] = CAUSE_SPECULATION,
        [CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_EVICTION] = CAUSE_EVICTION,
        [CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_ACCESS_COUNTERS] = CAUSE_ACCESS_COUNTERS,
    };
    record->event = UNIFIED_MIGRATION;
    record->direction = direction;
    record->cause = from->flags < COUNT_OF(causes) ? causes[from->flags] : CAUSE_UNKNOWN;
    record->device = (int32_t)(direction == DIRECTION_DTOH ? from->srcId : from->dstId);
}

static void convert_unified(struct batch *batch, const unified_record *from) {
    struct record_unified record = {RECORD_HEADER(RECORD_UNIFIED, record_unified),
                                    .address = from->address, .value = from->value,
                                    .device = (int32_t)from->srcId};
    uint64_t end = from->end;
    switch (from->counterKind) {
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD:
        describe_migration(&record, from, DIRECTION_HTOD);
        break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH:
        describe_migration(&record, from, DIRECTION_DTOH);
        break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD:
        describe_migration(&record, from, DIRECTION_PEER);
        break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT:
        record.event = UNIFIED_CPU_FAULT;
        record.stack = origin_stack_of(from->value);
        record.value = 1;
        record.device = -1;
        end = from->start;
        break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT:
        record.event = UNIFIED_GPU_FAULT;
        record.is_write = from->flags == CUPTI_ACTIVITY_UNIFIED_MEMORY_ACCESS_TYPE_WRITE ||
                          from->flags == CUPTI_ACTIVITY_UNIFIED_MEMORY_ACCESS_TYPE_ATOMIC;
        break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_THRASHING:
        record.event = UNIFIED_THRASHING;
        record.device = __builtin_ffs((int)from->srcId) - 1; /* It is a mask of devices. */
        end = from->start;
        break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_THROTTLING:
        record.event = UNIFIED_THROTTLING;
        break;
    default:
        return;
    }
    enum loss_kind loss = read_times(batch, from->start, end, &record.start_ns, &record.end_ns);
    if (loss != LOSS_KIND_COUNT)
        batch->losses[loss]++;
    else if (window_holds(record.start_ns))
        add(batch, &record, sizeof record, loss);
}

static void convert_overhead(struct batch *batch, const CUpti_ActivityOverhead3 *from) {
    struct record_span record = {RECORD_HEADER(RECORD_SPAN, record_span)};
    switch (from->overheadKind) {
    case CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER:
    case CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING:
    case CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING:
        record.kind = SPAN_MODULE_LOAD;
        break;
    case CUPTI_ACTIVITY_OVERHEAD_CUPTI_INSTRUMENTATION:
    case CUPTI_ACTIVITY_OVERHEAD_CUPTI_RESOURCE:
        record.kind = SPAN_PROFILER_SETUP;
        break;
    default:
        return;
    }
    if (read_times(batch, from->start, from->end, &record.start_ns, &record.end_ns) ==
        LOSS_KIND_COUNT)
        add(batch, &record, sizeof record, LOSS_KIND_COUNT);
}

static void convert(struct batch *batch, const void *record) {
    switch (((const CUpti_Activity *)record)->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
    case CUPTI_ACTIVITY_KIND_KERNEL:
        convert_kernel(batch, record);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        convert_copy(batch, record);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        convert_peer_copy(batch, record);
        break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        convert_memset(batch, record);
        break;
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
        convert_unified(batch, record);
        break;
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
        convert_overhead(batch, record);
        break;
    default:
        break;
    }
}

void activity_records_convert(uint8_t *buffer, size_t size) {
    struct batch batch = {0};
    read_clocks(&batch);
    CUpti_Activity *record = NULL;
    CUptiResult result;
    while ((result = cupti.ActivityGetNextRecord(buffer, size, &record)) == CUPTI_SUCCESS)
        convert(&batch, record);
    batch.losses[LOSS_INCOMPLETE] += size && result != CUPTI_ERROR_MAX_LIMIT_REACHED;
    write_out(&batch);
    audit_records_came(batch.eager_kernels, batch.graph_kernels);
    for (int kind = 0; kind < LOSS_KIND_COUNT; kind++)
        spool_loss(kind, batch.losses[kind]);
}
