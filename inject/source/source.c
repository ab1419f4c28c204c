/* Runs a method in each context, at moments that cannot hang or break the program. The gate of the
 * exact counters, which are off, keeps these calls apart and holds back the program's new work. */
#include "inject/source.h"

#include "common/clock.h"
#include "inject/contexts.h"
#include "inject/counters/gate.h"
#include "inject/recording.h"
#include "inject/source/cubins.h"
#include "inject/source/method.h"
#include "inject/spool.h"
#include "inject/window.h"

enum { MAX_PROBES = 64 };

static const int64_t GATE_PATIENCE_NS = 5 * NS_PER_S;
/* A tick holds up the program for as long as it waits. At the end, waiting is the only way. */
static const int64_t TICK_PATIENCE_NS = 200 * NS_PER_MS, LAST_PATIENCE_NS = 4 * NS_PER_S;
/* Each collection writes every instruction anew, so they grow rarer as the run goes on. */
static const int64_t MIN_PAUSE_NS = 50 * NS_PER_MS, MIN_QUIET_PAUSE_NS = NS_PER_S;
enum { PAUSES_IN_RUN = 100 };

static const struct source_method *method;
static struct probe probes[MAX_PROBES];
static int64_t start_ns, next_collection_ns;
static atomic_bool has_finished, has_failed;
static atomic_bool has_news; /* A launch since the last collection. */

static struct probe *find(CUcontext context) {
    for (struct probe *probe = probes; context && probe < probes + MAX_PROBES; probe++)
        if (probe->context == context)
            return probe;
    return NULL;
}

static void check(struct probe *probe, struct error *error) {
    if (!error)
        return;
    probe->has_failed = true;
    if (!atomic_exchange(&has_failed, true))
        spool_notice(false, "Counts by source line are missing: %s.", error->message);
    error_destroy(error);
}

static void open_probe(struct probe *probe) {
    if (probe->is_open || probe->has_failed || has_finished)
        return;
    int64_t began_ns = clock_now_ns();
    check(probe, method->open(probe));
    probe->is_open = probe->was_opened = true;
    /* CUPTI has loaded more libraries, and the finish must come before their exit handlers. */
    recording_finish_before_exit();
    spool_span(SPAN_PROFILER_SETUP, 0, began_ns, clock_now_ns());
}

static void close_probe(struct probe *probe) {
    if (atomic_exchange(&probe->is_open, false))
        check(probe, method->close(probe));
    tally_flush();
}

/* The library's own thread has no context. */
static void for_open_probes(void (*act)(struct probe *probe)) {
    for (struct probe *probe = probes; probe < probes + MAX_PROBES; probe++) {
        if (!probe->is_open || driver.cuCtxPushCurrent(probe->context) != CUDA_SUCCESS)
            continue;
        act(probe);
        driver.cuCtxPopCurrent(&(CUcontext){0});
    }
}

static void collect_probe(struct probe *probe) {
    if (!probe->has_failed)
        check(probe, method->collect(probe));
    tally_flush();
}

/* The caller holds the gate. Returns false if the GPU did not fall quiet in time. */
static bool collect(int64_t patience_ns) {
    if (method->needs_quiet && !has_news)
        return true;
    if (method->needs_quiet && !(gate_drain(patience_ns) && contexts_wait_idle(patience_ns)))
        return false;
    has_news = false;
    for_open_probes(collect_probe);
    return true;
}

static void collect_or_say(const char *moment) {
    if (!collect(LAST_PATIENCE_NS))
        spool_notice(true,
                     "Some counts by source line were lost: the GPU was still busy, or a "
                     "graph was being captured, when %s.",
                     moment);
}

bool source_start(enum source_mode mode) {
    method = mode == SOURCE_STALLS ? &source_stalls : &source_memory;
    start_ns = clock_now_ns();
    spool_fact("source", mode == SOURCE_STALLS ? "stalls" : "memory");
    return mode == SOURCE_STALLS;
}

void source_context_created(CUcontext context) {
    for (struct probe *probe = probes; probe < probes + MAX_PROBES; probe++) {
        if (!atomic_compare_exchange_strong(&probe->context, &(CUcontext){NULL}, context))
            continue;
        probe->has_failed = probe->was_opened = false;
        if (!method->needs_quiet && gate_hold(NULL, GATE_PATIENCE_NS)) {
            open_probe(probe);
            gate_release();
        }
        return;
    }
    spool_notice(false, "Only %d contexts at once are counted by source line.", MAX_PROBES);
}

void source_context_destroying(CUcontext context) {
    struct probe *probe = find(context);
    if (!probe)
        return;
    if (gate_hold(NULL, GATE_PATIENCE_NS)) {
        close_probe(probe);
        gate_release();
    }
    probe->is_open = false;
    probe->context = NULL;
}

void source_module_loaded(const CUpti_ModuleResourceData *module) {
    cubins_add(module);
}

void source_launch(struct thread *thread, CUcontext context, const char *name, bool chosen) {
    if (name)
        tally_launch(name, chosen);
    if (!method->needs_quiet)
        return;
    struct probe *probe = find(context);
    if (chosen && probe && !probe->is_open && probe->was_opened)
        check(probe, error_create(ERROR_OTHER, "CUPTI counts only the first window of capture"));
    /* A launch under capture does not run, and opening then could break the capture. */
    if (chosen && probe && !probe->is_open && !probe->has_failed && !contexts_any_capture()) {
        gate_leave(thread);
        if (gate_hold(thread, GATE_PATIENCE_NS)) {
            open_probe(probe);
            gate_release();
        }
        gate_pass(thread);
    }
    has_news |= probe && probe->is_open;
}

void source_interrupt(struct thread *thread) {
    if (method->needs_quiet && !has_news)
        return;
    gate_leave(thread);
    if (gate_hold(thread, GATE_PATIENCE_NS)) {
        collect_or_say("device code was unloaded");
        gate_release();
    }
    gate_pass(thread);
}

void source_tick(void) {
    int64_t now_ns = clock_now_ns();
    /* Patched kernels are slow, so they are put back once the window of capture has closed. */
    bool should_close = method->needs_quiet && !window_is_open();
    if ((now_ns < next_collection_ns && !should_close) || !gate_hold(NULL, 0))
        return;
    if (collect(TICK_PATIENCE_NS) && should_close)
        for_open_probes(close_probe);
    gate_release();
    int64_t pause_ns = (now_ns - start_ns) / PAUSES_IN_RUN;
    next_collection_ns =
        clock_now_ns() + pause_ns + (method->needs_quiet ? MIN_QUIET_PAUSE_NS : MIN_PAUSE_NS);
}

void source_finish(void) {
    if (atomic_exchange(&has_finished, true) || !gate_hold(NULL, GATE_PATIENCE_NS))
        return;
    collect_or_say("the process ended");
    if (!method->needs_quiet)
        for_open_probes(close_probe);
    gate_release();
    struct tally_coverage coverage = tally_coverage();
    if (coverage.uncounted && !has_failed)
        method->explain(&coverage);
}
