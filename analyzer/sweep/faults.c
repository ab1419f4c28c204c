#include "analyzer/sweep/faults.h"

#include "analyzer/amount.h"
#include "analyzer/sweep/traffic.h"
#include "common/vec.h"

/* The driver stamps faults with another clock than kernels', and handles some after their kernel
 * has ended. A GPU fault this near to a kernel is that kernel's. */
#define NEAR_NS 1000000

/* The driver records when a CPU fault began, but not when the thread went on. It takes about this
 * long to unmap the pages from the GPU, and then maps them for the CPU at about this rate. */
#define CPU_FAULT_NS 60000
#define CPU_MAPPED_BYTES_PER_NS 3

/* Fewer moves than this may lack their fault only because it fell outside the window. */
#define FEW_ORPHANS 16
#define ORPHANS_NOTICE "The driver dropped records of GPU page faults"

struct running_kernel {
    int64_t id, device, stack, start_ns, end_ns, shape_id;
};

struct process {
    /* In order of their start: those that had not ended when the latest on their device began. */
    VEC(struct running_kernel) kernels;
    VEC(struct event_row) strays; /* GPU faults that may belong to a kernel yet to start. */
    int64_t faulted_until_ns, stalled_until_ns, host_stalled_until_ns;
    /* The latest CPU fault, and what it has brought so far. */
    int64_t cpu_fault_ns, cpu_fault_stack, cpu_fault_bytes;
};

struct faults {
    const struct actors *actors;
    struct process *processes;
    struct traffic *traffic;
    sqlite3 *db;
    int64_t orphans;
    struct query update;
    /* Neighbouring rows mostly share their kernel, and are updated at once. */
    int64_t first_id, last_id, launch_id;
};

struct faults *faults_create(sqlite3 *db, const struct actors *actors) {
    struct faults *faults = NEW(struct faults, 1);
    faults->actors = actors;
    faults->db = db;
    faults->processes = NEW(struct process, actors->process_count);
    faults->traffic = traffic_create(db);
    faults->update = query_prepare(
        db, "UPDATE unified_events SET launch_id = ? WHERE id BETWEEN ? AND ?", DB_VALUES());
    return faults;
}

void faults_destroy(struct faults *faults) {
    if (!faults)
        return;
    for (int64_t id = 0; id < faults->actors->process_count; id++) {
        VEC_FREE(&faults->processes[id].kernels);
        VEC_FREE(&faults->processes[id].strays);
    }
    free(faults->processes);
    traffic_destroy(faults->traffic);
    query_release(&faults->update);
    free(faults);
}

static void flush_updates(struct faults *faults) {
    if (faults->launch_id)
        QUERY_RUN(&faults->update, DB_INT(faults->launch_id), DB_INT(faults->first_id),
                  DB_INT(faults->last_id));
}

/* The part of an interval that no earlier one covered, so that sums of these are unions. */
static int64_t fresh_ns(int64_t *until_ns, int64_t start_ns, int64_t end_ns) {
    int64_t ns = most(end_ns - most(start_ns, *until_ns), 0);
    *until_ns = most(*until_ns, end_ns);
    return ns;
}

static bool on_demand(const struct event_row *row) {
    return row->unified.event == UNIFIED_MIGRATION && row->unified.cause != CAUSE_USER;
}

/* A move that a GPU fault caused lies within that fault, unless the driver's queue of fault records
 * overflowed, which CUPTI does not report. */
static bool is_orphan(const struct process *process, const struct event_row *row) {
    return row->unified.event == UNIFIED_MIGRATION && row->unified.cause == CAUSE_FAULT &&
           row->unified.direction == DIRECTION_HTOD && row->start_ns > process->faulted_until_ns;
}

static int64_t kernel_stall_ns(struct faults *faults, struct process *process,
                               const struct event_row *row, const struct running_kernel *kernel) {
    int64_t start_ns = row->start_ns;
    if (is_orphan(process, row)) {
        faults->orphans++;
        if (start_ns - process->stalled_until_ns < NEAR_NS)
            start_ns = process->stalled_until_ns;
    } else if (row->unified.event == UNIFIED_GPU_FAULT ||
               row->unified.event == UNIFIED_THROTTLING) {
        process->faulted_until_ns = most(process->faulted_until_ns, row->end_ns);
    } else {
        return 0;
    }
    return fresh_ns(&process->stalled_until_ns, most(start_ns, kernel->start_ns),
                    least(row->end_ns, kernel->end_ns));
}

static void settle(struct faults *faults, struct process *process, const struct event_row *row,
                   const struct running_kernel *kernel, int64_t host_stall_ns) {
    struct traffic_event event = {.row = row,
                                  .stack = row->origin,
                                  .host_stall_ns = host_stall_ns,
                                  .host_stack = process->cpu_fault_stack};
    if (kernel) {
        if (kernel->id != faults->launch_id || row->id != faults->last_id + 1) {
            flush_updates(faults);
            faults->launch_id = kernel->id;
            faults->first_id = row->id;
        }
        faults->last_id = row->id;
        event.launch_id = kernel->id;
        event.shape_id = kernel->shape_id;
        event.stack = kernel->stack;
        event.stall_ns = kernel_stall_ns(faults, process, row, kernel);
    }
    traffic_add(faults->traffic, &event);
}

/* Only a fault that brings pages back counts: a first touch costs the same in any memory. */
static int64_t host_stall_ns(struct process *process, const struct event_row *row) {
    if (row->unified.event == UNIFIED_CPU_FAULT) {
        process->cpu_fault_ns = row->start_ns;
        process->cpu_fault_stack = row->origin;
        process->cpu_fault_bytes = 0;
    }
    if (!on_demand(row) || row->unified.direction != DIRECTION_DTOH ||
        row->unified.cause == CAUSE_EVICTION || row->start_ns - process->cpu_fault_ns > NEAR_NS)
        return 0;
    amount_add(&process->cpu_fault_bytes, row->unified.value);
    int64_t end_ns =
        process->cpu_fault_ns + CPU_FAULT_NS + process->cpu_fault_bytes / CPU_MAPPED_BYTES_PER_NS;
    return fresh_ns(&process->host_stalled_until_ns, process->cpu_fault_ns,
                    amount(most(end_ns, row->end_ns)));
}

static int64_t distance_ns(const struct running_kernel *kernel, const struct event_row *row) {
    if (row->unified.device >= 0 && row->unified.device != kernel->device)
        return INT64_MAX;
    return most(most(kernel->start_ns - row->start_ns, row->start_ns - kernel->end_ns), 0);
}

/* Of kernels that ran at once, the one that started last: the others have had time to fault. */
static const struct running_kernel *nearest_kernel(const struct process *process,
                                                   const struct event_row *row, int64_t limit_ns) {
    const struct running_kernel *nearest = NULL;
    VEC_FOREACH (kernel, &process->kernels) {
        if (distance_ns(kernel, row) <= limit_ns) {
            limit_ns = distance_ns(kernel, row);
            nearest = kernel;
        }
    }
    return nearest;
}

static void settle_strays(struct faults *faults, struct process *process) {
    VEC_FOREACH (row, &process->strays)
        settle(faults, process, row, nearest_kernel(process, row, NEAR_NS), 0);
    process->strays.count = 0;
}

void faults_add_kernel(struct faults *faults, const struct event_row *launch) {
    const struct stream *stream = actors_stream(faults->actors, launch->owner);
    struct process *process = &faults->processes[stream->process];
    *VEC_ADD(&process->kernels) = (struct running_kernel){
        launch->id,       stream->device, actors_origin(faults->actors, launch->origin)->stack,
        launch->start_ns, launch->end_ns, launch->work.shape_id};
    settle_strays(faults, process);

    size_t kept = 0;
    VEC_FOREACH (kernel, &process->kernels)
        if (kernel->end_ns >= launch->start_ns || kernel->device != stream->device)
            process->kernels.items[kept++] = *kernel;
    process->kernels.count = kept;
}

int64_t faults_add_event(struct faults *faults, const struct event_row *row) {
    struct process *process =
        &faults->processes[actor_index(row->owner, faults->actors->process_count)];
    if (process->strays.count && row->start_ns - process->strays.items[0].start_ns > 2 * NEAR_NS)
        settle_strays(faults, process);
    const struct running_kernel *kernel =
        row->unified.event == UNIFIED_CPU_FAULT ? NULL : nearest_kernel(process, row, 0);
    if (!kernel && (row->unified.event == UNIFIED_GPU_FAULT ||
                    (on_demand(row) && row->unified.direction != DIRECTION_DTOH)))
        *VEC_ADD(&process->strays) = *row;
    else
        settle(faults, process, row, kernel, host_stall_ns(process, row));
    return row->unified.event == UNIFIED_CPU_FAULT
               ? row->start_ns + CPU_FAULT_NS
               : most(row->end_ns, process->host_stalled_until_ns);
}

static struct error *note_orphans(const struct faults *faults) {
    TRY(db_execute(faults->db, "DELETE FROM notices WHERE message LIKE '" ORPHANS_NOTICE "%'"));
    if (faults->orphans < FEW_ORPHANS)
        return NULL;
    TRY(db_execute(faults->db,
                   "INSERT OR IGNORE INTO capture VALUES ('unified_memory', 'partial')"));
    return DB_RUN(faults->db,
                  "INSERT INTO notices VALUES(printf('" ORPHANS_NOTICE ": %,d moves of pages lack"
                  " the fault that caused them. So faults, and perhaps moves, are missing; the time"
                  " that kernels lost is taken from the moves.', ?))",
                  DB_INT(faults->orphans));
}

struct error *faults_store(struct faults *faults) {
    for (int64_t id = 0; id < faults->actors->process_count; id++)
        settle_strays(faults, &faults->processes[id]);
    flush_updates(faults);
    TRY(query_finish(&faults->update));
    TRY(note_orphans(faults));
    return traffic_store(faults->traffic);
}
