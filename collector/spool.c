/* One spool: its process, its clock, and the table that sends each record to its reader. */
#include <sys/param.h>

#include "collector/ingest_state.h"
#include "collector/summary.h"

static bool is_time(int64_t time_ns) {
    return time_ns > 0 && time_ns < MAX_TIME_NS;
}

int64_t spool_time(const struct spool *spool, int64_t time_ns) {
    return is_time(time_ns) ? time_ns - spool->zero_ns : CELL_NULL;
}

struct interval spool_interval(struct spool *spool, int64_t start_ns, int64_t end_ns) {
    if (!is_time(start_ns) || !is_time(end_ns) || end_ns < start_ns)
        return (struct interval){CELL_NULL, CELL_NULL};
    spool->last_ns = MAX(spool->last_ns, end_ns - spool->zero_ns);
    return (struct interval){start_ns - spool->zero_ns, end_ns - start_ns};
}

int64_t spool_device(const struct spool *spool, int64_t ordinal) {
    const struct device *device = (const void *)spool_lookup(spool, ID_DEVICE, ordinal + 1);
    return device ? device->id : CELL_NULL;
}

int64_t spool_shape(const struct spool *spool, uint32_t id) {
    const struct shape *shape = (const void *)spool_lookup(spool, ID_SHAPE, id);
    return shape ? shape->id : CELL_NULL;
}

const char *spool_string(const struct spool *spool, uint32_t id) {
    return (const char *)spool_lookup(spool, ID_STRING, id);
}

void spool_reject(struct spool *spool) {
    summary_count_loss(spool->ingest->summary, LOSS_INCOMPLETE, 1);
}

bool spool_is_cut_off(const struct spool *spool) {
    return !spool->end.time_ns;
}

/* The string that follows the record's first. */
static const char *second_text(const struct record_header *header, const char *first) {
    return record_text(header, (size_t)(first - (const char *)header) + strlen(first) + 1);
}

static void read_end(struct spool *spool, const void *record) {
    const struct record_end *end = record;
    if (end->ending >= ENDING_COUNT || !is_time(end->time_ns))
        spool_reject(spool);
    else
        spool->end = end->withdrawn ? (struct record_end){0} : *end;
}

static void read_gone(struct spool *spool, const void *record) {
    const struct record_gone *gone = record;
    int64_t key[] = {gone->pid, spool_time(spool, gone->start_ns)};
    *(int64_t *)map_intern(&spool->ingest->departures, key, sizeof key, sizeof(int64_t), NULL) =
        MAX(spool_time(spool, gone->time_ns), 0);
}

static void read_fact(struct spool *spool, const void *record) {
    const char *key = ((const struct record_fact *)record)->text;
    const char *value = second_text(record, key);
    if (!value) {
        spool_reject(spool);
        return;
    }
    struct ingest *ingest = spool->ingest;
    spool->is_launcher |= spool->process.is_helper && strcmp(key, "command") == 0;
    if (spool->is_launcher)
        map_intern(&ingest->launcher_keys, key, strlen(key), 0, NULL);
    if (!spool->process.is_helper && strcmp(key, "rank") == 0)
        spool->rank = strtoll(value, NULL, 10);
    else if (spool->is_launcher || !map_find(&ingest->launcher_keys, key, strlen(key)))
        summary_set(ingest->summary, key, value);
}

static void read_notice(struct spool *spool, const void *record) {
    const struct record_notice *notice = record;
    summary_notice(spool->ingest->summary, notice->text);
    if (notice->makes_incomplete)
        summary_incomplete(spool->ingest->summary, notice->text);
}

static void read_loss(struct spool *spool, const void *record) {
    const struct record_loss *loss = record;
    if (loss->kind < LOSS_KIND_COUNT)
        summary_count_loss(spool->ingest->summary, loss->kind, loss->count);
    else
        spool_reject(spool);
}

static void read_range(struct spool *spool, const void *record) {
    const struct record_range *range = record;
    intptr_t path = spool_lookup(spool, ID_RANGE_PATH, range->path);
    struct interval time = spool_interval(spool, range->start_ns, range->end_ns);
    if (!path || time.start_ns == CELL_NULL) {
        spool_reject(spool);
        return;
    }
    ROWS_ADD(spool->ingest->rows.range_spans,
             cell_nonzero(spool_lookup(spool, ID_THREAD, range->thread)), path, time.start_ns,
             time.duration_ns);
    struct time_sum *total = &spool->ingest->range_totals.items[path - 1];
    total->count++;
    total->total_ns += (uint64_t)time.duration_ns;
}

static void read_span(struct spool *spool, const void *record) {
    const struct record_span *span = record;
    struct interval time = spool_interval(spool, span->start_ns, span->end_ns);
    spool->ingest->has_window |= span->kind == SPAN_NOT_RECORDING;
    if (span->kind >= SPAN_KIND_COUNT || time.start_ns == CELL_NULL)
        spool_reject(spool);
    else
        ROWS_ADD(spool->ingest->rows.spans, cell_text(span_kind_words[span->kind]),
                 spool->process_id, cell_nonzero(spool_lookup(spool, ID_THREAD, span->thread)),
                 time.start_ns, time.duration_ns);
}

#define FIXED(name) \
    { read_##name, sizeof(struct record_##name) }
#define WITH_TEXT(name) \
    { read_##name, offsetof(struct record_##name, text), true }

static const struct record_kind {
    record_reader *read;
    size_t size;
    bool has_text;
} record_kinds[] = {
    [RECORD_END] = FIXED(end),           [RECORD_GONE] = FIXED(gone),
    [RECORD_FACT] = WITH_TEXT(fact),     [RECORD_NOTICE] = WITH_TEXT(notice),
    [RECORD_LOSS] = FIXED(loss),         [RECORD_STRING] = WITH_TEXT(string),
    [RECORD_DEVICE] = WITH_TEXT(device), [RECORD_CONTEXT] = FIXED(context),
    [RECORD_THREAD] = WITH_TEXT(thread), [RECORD_MODULE] = WITH_TEXT(module),
    [RECORD_STACK] = FIXED(stack),       [RECORD_RANGE_PATH] = FIXED(range_path),
    [RECORD_ORIGIN] = FIXED(origin),     [RECORD_SHAPE] = FIXED(shape),
    [RECORD_CALL] = FIXED(call),         [RECORD_KERNEL] = FIXED(kernel),
    [RECORD_TRANSFER] = FIXED(transfer), [RECORD_RANGE] = FIXED(range),
    [RECORD_SPAN] = FIXED(span),         [RECORD_ALLOC] = FIXED(alloc),
    [RECORD_FREE] = FIXED(free),         [RECORD_POOL] = FIXED(pool),
    [RECORD_UNIFIED] = FIXED(unified),   [RECORD_MEASUREMENT] = FIXED(measurement),
    [RECORD_SKIP] = FIXED(skip),
};

static bool is_whole(const struct record_header *header, const struct record_kind *kind) {
    return kind->read && record_size(header) >= kind->size &&
           (!kind->has_text || record_text(header, kind->size));
}

void spool_read(struct spool *spool, const struct record_header *header) {
    size_t extension = (size_t)(header->type - RECORD_FIRST_SOURCE) / EXTENSION_TYPES;
    if (header->type < COUNT_OF(record_kinds) && is_whole(header, &record_kinds[header->type]))
        record_kinds[header->type].read(spool, header);
    else if (extension < EXTENSION_COUNT)
        ingest_extensions[extension]->record(spool->ingest->extensions[extension], spool, header);
    else
        spool_reject(spool);
}

const char *spool_refusal(const struct record_header *first) {
    const struct record_process *process = (const void *)first;
    if (first->type != RECORD_PROCESS ||
        !record_text(first, offsetof(__typeof__(*process), text)) || process->magic != SPOOL_MAGIC)
        return "it is not a spool";
    if (process->version != SPOOL_VERSION)
        return "another version of gpuprof wrote it, and only that one can read it";
    if (!second_text(first, process->text) || !is_time(process->start_ns ?: 1) ||
        !is_time(process->open_ns) || process->open_unix_ns / 4 >= MAX_TIME_NS ||
        process->open_unix_ns < 0)
        return "its first record is damaged";
    return NULL;
}

int64_t spool_start_unix_ns(const struct record_process *process) {
    return process->open_unix_ns - (process->open_ns - process->start_ns);
}

/* The spools of one host share a clock. Those of others are set by the time of day. */
static void set_clock(struct spool *spool) {
    struct ingest *ingest = spool->ingest;
    if (!ingest->host) {
        ingest->host = spool->host;
        ingest->start_ns = spool->process.start_ns;
        ingest->start_unix_ns = spool_start_unix_ns(&spool->process);
    }
    int64_t later_ns = spool_start_unix_ns(&spool->process) - ingest->start_unix_ns;
    spool->zero_ns = strcmp(spool->host, ingest->host) == 0
                         ? ingest->start_ns
                         : spool->process.start_ns - MIN(MAX(later_ns, 0), MAX_TIME_NS);
}

struct spool *spool_create(struct ingest *ingest, const struct record_process *process) {
    struct spool *spool = NEW(struct spool, 1);
    spool->ingest = ingest;
    spool->process = *process;
    spool->host = ingest_keep(ingest, process->text);
    spool->command = ingest_keep(ingest, second_text(&process->header, process->text));
    spool->process_id = process->is_helper ? CELL_NULL : ++ingest->last_process;
    spool->rank = CELL_NULL;
    if (spool->process_id == 1)
        ingest->first_command = spool->command;
    set_clock(spool);
    spool->last_ns = spool_time(spool, process->open_ns);
    spool->work = work_create(spool);
    spool->memory = memory_create();
    return spool;
}

static void finish_process(struct spool *spool, bool is_still_running) {
    struct ingest *ingest = spool->ingest;
    const struct record_process *process = &spool->process;
    bool has_ended = !spool_is_cut_off(spool);
    int64_t end_ns = MAX(spool->last_ns, spool_time(spool, spool->end.time_ns));
    ingest->last_ns = MAX(ingest->last_ns, end_ns);
    ROWS_ADD(ingest->rows.processes, spool->process_id, process->pid, process->parent_pid,
             cell_text(spool->host), spool->rank, cell_text(spool->command),
             spool_time(spool, process->start_ns), spool_time(spool, process->open_ns), end_ns,
             cell_text(has_ended ? ending_words[spool->end.ending] : NULL));
    if (has_ended && spool->end.ending == ENDING_STOPPED)
        ingest_incomplete(ingest, "recording stopped early in process %d", process->pid);
    else if (!has_ended && is_still_running)
        ingest_incomplete(ingest, "process %d was still running", process->pid);
    else if (!has_ended)
        *VEC_ADD(&ingest->cut_off_pids) = process->pid;
}

void spool_finish(struct spool *spool, bool is_still_running) {
    struct ingest *ingest = spool->ingest;
    work_finish(spool->work);
    memory_finish(spool);
    measurements_finish(spool);
    for (size_t i = 0; i < EXTENSION_COUNT; i++)
        if (ingest_extensions[i]->spool_end)
            ingest_extensions[i]->spool_end(ingest->extensions[i], spool);
    if (!spool->process.is_helper)
        finish_process(spool, is_still_running);
    else if (spool_is_cut_off(spool) && spool->is_launcher)
        ingest_notice(ingest, "gpuprof run did not see the program end, so its exit status is "
                              "unknown.");
    else if (spool_is_cut_off(spool))
        ingest_notice(ingest, "A sampler was cut off, so its last samples are missing.");
    for (int kind = 0; kind < ID_KIND_COUNT; kind++)
        VEC_FREE(&spool->ids[kind]);
    free(spool);
}
