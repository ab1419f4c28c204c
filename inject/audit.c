#include "inject/audit.h"

#include "inject/spool.h"
#include "inject/thread.h"

/* Some graphs hold no kernel, so a few launches without a record prove nothing. */
enum { MOST_QUIET_GRAPHS = 64 };

static _Atomic uint64_t kernels_accounted, graphs_launched, graphs_at_last_record;
static atomic_bool graphs_have_kernels;

void audit_kernel_launched(struct thread *thread) {
    atomic_store_explicit(&thread->launches, thread->launches + 1, memory_order_relaxed);
}

void audit_graph_launched(void) {
    graphs_launched++;
}

void audit_graph_has_kernel(void) {
    graphs_have_kernels = true;
}

void audit_records_came(uint64_t eager, uint64_t from_graphs) {
    kernels_accounted += eager;
    if (from_graphs)
        graphs_at_last_record = graphs_launched ?: 1; /* Its call may not have returned yet. */
}

void audit_records_dropped(uint64_t count) {
    kernels_accounted += count;
}

struct audit audit_begin(void) {
    struct audit launched = {.graphs = graphs_launched};
    THREAD_FOREACH (thread) {
        launched.kernels += thread->launches;
    }
    return launched;
}

/* At least one record for each. */
static uint64_t missing_graphs(uint64_t launched) {
    uint64_t heard = graphs_at_last_record, allowed = heard ? MOST_QUIET_GRAPHS : 0;
    if (!graphs_have_kernels || launched <= heard + allowed)
        return 0;
    graphs_at_last_record = launched;
    return launched - heard;
}

void audit_finish(const struct audit *launched, bool explained) {
    uint64_t accounted = kernels_accounted;
    uint64_t missing = launched->kernels > accounted ? launched->kernels - accounted : 0;
    kernels_accounted += missing; /* A failed exec is followed by a second finish. */
    missing += missing_graphs(launched->graphs);
    spool_loss(LOSS_DROPPED, missing);
    if (missing && !explained)
        spool_notice(true,
                     "Some kernels were launched but CUPTI gave no record of them. If the program "
                     "uses CUPTI itself, as torch.profiler and Proton do, that got them.");
}
