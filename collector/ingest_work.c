/* Calls, kernels and transfers. A call is folded into the row of the first work that it started,
 * whichever of the two records comes first. */
#include "collector/call_table.h"
#include "collector/ingest_state.h"
#include "collector/totals.h"

/* Work waits for its call until this much other work is waiting too. */
enum { MAX_EARLY_WORK = 1 << 16 };

union work_record {
    struct record_header header;
    struct record_kernel kernel;
    struct record_transfer transfer;
};

typedef VEC(union work_record) work_list;

struct stream_key {
    int64_t device, stream;
};

struct work {
    struct spool *spool;
    struct call_table *calls;
    struct map early; /* From an unwrapped correlation id to a work_list. */
    size_t early_count;
    struct map streams;
    struct stream_key recent_stream;
    int64_t recent_stream_id;
};

/* The cells that `launches` and `transfers` share. */
struct timing {
    int64_t origin, start_ns, duration_ns, latency_ns, call_ns;
};

static void write_call(void *context, struct call *call) {
    struct work *work = context;
    if (!call->has_row)
        ROWS_ADD(work->spool->ingest->rows.calls, call->origin, call->start_ns, call->duration_ns,
                 0);
    call->has_row = true;
}

struct work *work_create(struct spool *spool) {
    struct work *work = NEW(struct work, 1);
    work->spool = spool;
    work->calls = call_table_create(write_call, work);
    return work;
}

int64_t work_unwrap(struct work *work, uint32_t correlation) {
    return call_table_unwrap(work->calls, correlation);
}

static int64_t stream_id(struct work *work, int64_t device, uint32_t stream) {
    struct stream_key key = {device, stream};
    if (work->recent_stream_id && memcmp(&key, &work->recent_stream, sizeof key) == 0)
        return work->recent_stream_id;
    struct ingest *ingest = work->spool->ingest;
    int64_t *id = map_intern(&work->streams, &key, sizeof key, sizeof *id, NULL);
    if (!*id) {
        *id = ++ingest->last_stream;
        ROWS_ADD(ingest->rows.streams, *id, work->spool->process_id, device, stream);
    }
    work->recent_stream = key;
    return work->recent_stream_id = *id;
}

static struct timing join_call(struct work *work, struct call *call, int64_t start_ns,
                               int64_t end_ns) {
    struct interval time = spool_interval(work->spool, start_ns, end_ns);
    struct timing timing = {CELL_NULL, time.start_ns, time.duration_ns, CELL_NULL, CELL_NULL};
    /* Zeros are the process's own doing, and it reports them as a loss if they are one. */
    if (time.start_ns == CELL_NULL && (start_ns || end_ns))
        spool_reject(work->spool);
    if (!call)
        return timing;
    timing.origin = call->origin;
    call->has_work = true;
    if (time.start_ns != CELL_NULL) {
        timing.latency_ns = time.start_ns - call->start_ns;
        if (!call->has_row)
            timing.call_ns = call->duration_ns;
        call->has_row = true;
    }
    return timing;
}

static void write_kernel(struct work *work, const struct record_kernel *kernel, int64_t correlation,
                         struct call *call) {
    struct spool *spool = work->spool;
    struct ingest *ingest = spool->ingest;
    const struct shape *shape = (const void *)spool_lookup(spool, ID_SHAPE, kernel->shape);
    if (!shape) {
        spool_reject(spool);
        return;
    }
    const struct shape_key *key = map_key(shape);
    struct timing timing = join_call(work, call, kernel->start_ns, kernel->end_ns);
    ROWS_ADD(ingest->rows.launches, shape->id, stream_id(work, key->device, kernel->stream),
             timing.origin, timing.start_ns, timing.duration_ns, timing.latency_ns, timing.call_ns,
             cell_nonzero(kernel->graph), cell_nonzero(kernel->flags));
    ingest->last_launch++;
    if (kernel->flags) {
        int64_t *id = map_intern(&spool->counted_launches, &correlation, sizeof correlation,
                                 sizeof *id, NULL);
        *id = ingest->last_launch;
    }
    totals_add_launch(ingest->totals,
                      &(struct launch_event){ingest->last_launch, shape->id, timing.origin,
                                             timing.start_ns, timing.duration_ns, timing.latency_ns,
                                             kernel->graph != 0, kernel->flags != 0});
}

static void write_transfer(struct work *work, const struct record_transfer *transfer,
                           struct call *call) {
    struct spool *spool = work->spool;
    struct timing timing = join_call(work, call, transfer->start_ns, transfer->end_ns);
    struct transfer_event event = {
        .origin = timing.origin,
        .device = spool_device(spool, transfer->device),
        .direction = transfer->direction,
        .pageable = transfer->pageable != 0,
        .copies = transfer->copies ?: 1,
        .bytes = transfer->bytes,
        .duration_ns = timing.duration_ns,
    };
    ROWS_ADD(spool->ingest->rows.transfers, stream_id(work, event.device, transfer->stream),
             timing.origin, timing.start_ns, timing.duration_ns, timing.latency_ns, timing.call_ns,
             cell_nonzero(transfer->graph), event.bytes,
             cell_text(direction_words[event.direction]), event.pageable, event.copies,
             spool_device(spool, transfer->peer_device));
    totals_add_transfer(spool->ingest->totals, &event);
}

static void write_work(struct work *work, const struct record_header *header, int64_t correlation,
                       struct call *call) {
    if (header->type == RECORD_KERNEL)
        write_kernel(work, (const void *)header, correlation, call);
    else
        write_transfer(work, (const void *)header, call);
}

static void release_early(struct work *work, work_list *list, struct call *call) {
    const int64_t *correlation = map_key(list);
    VEC_FOREACH (record, list)
        write_work(work, &record->header, *correlation, call);
    work->early_count -= list->count;
    VEC_FREE(list);
    map_remove(&work->early, list);
}

static void add_work(struct work *work, const struct record_header *header, size_t size,
                     uint32_t wrapped) {
    int64_t correlation = wrapped ? work_unwrap(work, wrapped) : 0;
    struct call *call = wrapped ? call_table_find(work->calls, correlation) : NULL;
    if (call || !wrapped) {
        write_work(work, header, correlation, call);
        return;
    }
    work_list *list =
        map_intern(&work->early, &correlation, sizeof correlation, sizeof *list, NULL);
    memcpy(VEC_ADD(list), header, size);
    if (++work->early_count > MAX_EARLY_WORK)
        release_early(work, map_first(&work->early), NULL);
}

void read_kernel(struct spool *spool, const void *record) {
    const struct record_kernel *kernel = record;
    add_work(spool->work, record, sizeof *kernel, kernel->correlation);
}

void read_transfer(struct spool *spool, const void *record) {
    const struct record_transfer *transfer = record;
    if (transfer->direction < DIRECTION_COUNT)
        add_work(spool->work, record, sizeof *transfer, transfer->correlation);
    else
        spool_reject(spool);
}

static bool starts_work(enum api_class api_class) {
    return api_class == API_LAUNCH || api_class == API_GRAPH_LAUNCH || api_class == API_COPY ||
           api_class == API_MEMSET;
}

void read_call(struct spool *spool, const void *record) {
    const struct record_call *call = record;
    struct work *work = spool->work;
    uint32_t origin_id = (uint32_t)spool_lookup(spool, ID_ORIGIN, call->origin);
    struct interval time = spool_interval(spool, call->start_ns, call->end_ns);
    if (!origin_id || time.start_ns == CELL_NULL) {
        spool_reject(spool);
        return;
    }
    struct origin *origin = &spool->ingest->origins.items[origin_id - 1];
    origin->calls.count++;
    origin->calls.total_ns += (uint64_t)time.duration_ns;

    bool is_graph = origin->api_class == API_GRAPH_LAUNCH;
    bool has_row = is_graph || call->result != 0 || !starts_work(origin->api_class);
    if (has_row)
        ROWS_ADD(spool->ingest->rows.calls, origin_id, time.start_ns, time.duration_ns,
                 call->result);
    if (!starts_work(origin->api_class))
        return;
    int64_t correlation = work_unwrap(work, call->correlation);
    struct call *pending = call_table_add(
        work->calls, &(struct call){correlation, time.start_ns, time.duration_ns, origin_id,
                                    .is_graph = is_graph, .has_row = has_row});
    work_list *early = map_find(&work->early, &correlation, sizeof correlation);
    if (early)
        release_early(work, early, pending);
}

void work_finish(struct work *work) {
    MAP_FOREACH (work_list, list, &work->early)
        release_early(work, list, NULL);
    call_table_destroy(work->calls);
    map_clear(&work->streams);
    free(work);
}
