#include "inject/recording.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>

#include "common/clock.h"
#include "common/rank.h"
#include "gpu/device_lock.h"
#include "inject/activity.h"
#include "inject/audit.h"
#include "inject/callbacks.h"
#include "inject/late_work.h"
#include "inject/lock.h"
#include "inject/origin.h"
#include "inject/ranges.h"
#include "inject/selection.h"
#include "inject/settings.h"
#include "inject/spool.h"
#include "inject/window.h"

/* A buffer is retired at one tick and delivered at the next, so a kill loses about two of them. */
static const int64_t TICK_NS = 50 * NS_PER_MS;
static const int64_t FINISH_PATIENCE_NS = 10 * NS_PER_S;
/* For a signal handler that has interrupted a driver call, which may hold a lock that we need. */
static const int64_t INTERRUPTED_PATIENCE_NS = 750 * NS_PER_MS;

static atomic_bool started, ours, finished, faulted;
static bool tracing; /* CUPTI is loaded and ours. */
static pid_t process;
static sem_t finish_asked, finish_done;
static _Atomic enum ending asked_ending;
static __thread bool runs_exit_handlers;

static void say(const char *state, const char *problem) {
    dprintf(STDERR_FILENO, "gpuprof: process %d is %s recorded: %s\n", getpid(), state, problem);
}

static void save(void) {
    thread_drain_all();
    bool was_open = spool_is_open();
    int errnum = spool_flush();
    if (errnum && was_open)
        say("no longer being", strerror(errnum));
}

static void write_end(enum ending ending) {
    ranges_end_all();
    window_finish();
    thread_drain_all();
    SPOOL_PUT(RECORD_END, record_end, .ending = ending, .time_ns = clock_now_ns());
}

static void finish_now(void) {
    if (tracing) {
        struct audit audit = audit_begin();
        counters_finish(faulted ? 0 : LAST_WORK_PATIENCE_NS);
        if (settings.source)
            source_finish();
        activity_flush_forced();
        counters_report();
        audit_finish(&audit, faulted);
        if (!callbacks_are_alive())
            spool_notice(true, "CUPTI was shut down by the program, or by a profiler inside it, so "
                               "what came after that was not recorded.");
        window_explain();
    }
    write_end(tracing ? asked_ending : ENDING_STOPPED);
    save();
}

/* A server is usually killed after its window, and has lost nothing by then. */
static void end_with_window(void) {
    static bool ended;
    if (ended || !window_is_over() || !activity_is_drained())
        return;
    ended = true;
    struct audit audit = audit_begin();
    counters_report();
    audit_finish(&audit, faulted);
    window_explain();
    write_end(ENDING_WINDOW);
}

static void tick(void) {
    static unsigned ticks;
    if (tracing) {
        window_update();
        activity_tick();
        end_with_window();
        if (settings.source && ticks % 2 == 0)
            source_tick();
        if (ticks % 4 == 0)
            counters_report();
    }
    ticks++;
    save();
}

static bool wait_on(sem_t *semaphore, int64_t patience_ns) {
    int64_t deadline_ns = clock_now_ns() + patience_ns;
    struct timespec deadline = {deadline_ns / NS_PER_S, deadline_ns % NS_PER_S};
    while (sem_clockwait(semaphore, CLOCK_MONOTONIC, &deadline) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

static void *run_thread(void *unused) {
    thread_become_internal();
    for (;;) {
        if (wait_on(&finish_asked, TICK_NS)) {
            finish_now();
            sem_post(&finish_done);
        } else if (!finished) {
            /* After the finish, CUPTI's own exit handlers may have run. */
            tick();
        }
    }
    return unused;
}

/* With all signals blocked, so that the program's go to its own threads. */
static struct error *start_thread(void) {
    sem_init(&finish_asked, 0, 0);
    sem_init(&finish_done, 0, 0);
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    pthread_t thread;
    errno = pthread_create(&thread, NULL, run_thread, NULL);
    struct error *error = errno ? error_from_errno("cannot start a thread") : NULL;
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    if (!error) {
        pthread_setname_np(thread, "gpuprof");
        pthread_detach(thread);
    }
    return error;
}

static void write_rank(void) {
    char text[16];
    int rank = rank_from_environment();
    snprintf(text, sizeof text, "%d", rank);
    if (rank >= 0)
        spool_fact("rank", text);
}

static void write_facts(void) {
    char text[32];
    int version = 0;
    driver.cuDriverGetVersion(&version);
    snprintf(text, sizeof text, "%d.%d", version / 1000, version % 1000 / 10);
    spool_fact("driver_version", text);
    snprintf(text, sizeof text, "%u.%u", cupti.version / 100, cupti.version % 100);
    spool_fact("cupti_version", text);
    spool_fact("counters", counter_mode_words[settings.counters]);
}

static struct error *start_tracing(void) {
    TRY(driver_load());
    TRY(cupti_load(settings.cupti));
    write_facts();
    origin_start();
    selection_start();
    counters_start();
    TRY(callbacks_start());
    if (!settings.source || source_start(settings.source))
        TRY(activity_start());
    window_update();
    return NULL;
}

static void finish_at_exit(void) {
    runs_exit_handlers = true;
    recording_finish(ENDING_EXIT);
}

void recording_finish_before_exit(void) {
    atexit(finish_at_exit);
}

void recording_start(void) {
    if (atomic_exchange(&started, true))
        return;
    int64_t start_ns = clock_now_ns();
    CLEANUP(error_destroy_at) struct error *error = spool_open();
    if (error) {
        say("not being", error->message);
        ranges_stop();
        return;
    }
    write_rank();
    if (settings.invalid)
        spool_notice(false, "The value of %s was not understood, so its default was used.",
                     settings.invalid);
    process = getpid();
    ours = true;
    error = start_tracing();
    tracing = !error;
    if (error) {
        callbacks_stop();
        spool_notice(true, "No GPU work was recorded: %s.", error->message);
    }
    CLEANUP(error_destroy_at) struct error *thread_error = start_thread();
    if (thread_error) {
        spool_notice(true, "No GPU work was recorded: %s.", thread_error->message);
        ours = false;
    }
    recording_finish_before_exit();
    spool_span(SPAN_PROFILER_SETUP, 0, start_ns, clock_now_ns());
    save();
}

bool recording_is_ours(void) {
    return atomic_load_explicit(&ours, memory_order_relaxed);
}

bool recording_holds_cupti(void) {
    return ours && tracing;
}

void recording_finish(enum ending ending) {
    /* A signal handler that interrupted us would wait for its own lock. It ends as a kill does. */
    if (!ours || getpid() != process || lock_is_held() || atomic_exchange(&finished, true))
        return;
    int errnum = errno;
    asked_ending = ending;
    sem_post(&finish_asked);
    wait_on(&finish_done, thread_is_in_call() ? INTERRUPTED_PATIENCE_NS : FINISH_PATIENCE_NS);
    errno = errnum;
}

void recording_resume(void) {
    if (!ours || getpid() != process || lock_is_held())
        return;
    int errnum = errno;
    SPOOL_PUT(RECORD_END, record_end, .ending = ENDING_EXEC, .withdrawn = true,
              .time_ns = clock_now_ns());
    if (settings.source)
        spool_notice(false, "Counts by source line end at an exec that failed.");
    spool_flush();
    counters_resume();
    finished = false;
    errno = errnum;
}

void recording_call_done(enum api_class api_class, bool succeeded) {
    if (atomic_load_explicit(&finished, memory_order_relaxed) &&
        late_work_collect(api_class, runs_exit_handlers && succeeded))
        save();
}

void recording_kernel_faulted(CUresult result) {
    if (atomic_exchange(&faulted, true))
        return;
    const char *name = NULL;
    driver.cuGetErrorName(result, &name);
    spool_notice(true, "A kernel faulted (%s), so the work that was still queued never ran.",
                 name ?: "unknown error");
    /* Programs often abort next. */
    activity_flush_forced();
    save();
}

/* A child that is forked after CUDA has started cannot use it. One forked earlier starts afresh. */
static void forget_in_child(void) {
    ours = false;
    settings.process_start_ns = clock_now_ns();
    spool_forget();
    thread_forget_all();
    ranges_forget();
    device_lock_forget();
    if (started)
        ranges_stop();
}

void recording_prepare(void) {
    settings_read();
    pthread_atfork(NULL, NULL, forget_in_child);
}
