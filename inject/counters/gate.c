#include "inject/counters/gate.h"

#include "common/clock.h"
#include "inject/hot.h"
#include "inject/thread.h"

/* The holder may have been left by a signal handler that jumps, and the program must go on. */
static const int64_t PASS_PATIENCE_NS = 60 * NS_PER_S;

static atomic_bool held;
static struct thread *holder;
static int cancel_state; /* The holder's, which must not be cancelled while it waits. */

/* Pauses a little, unless the deadline has passed. */
static bool pause_until(int64_t deadline_ns) {
    if (clock_now_ns() >= deadline_ns)
        return false;
    usleep(20);
    return true;
}

static COLD void wait_for_release(struct thread *thread) {
    int64_t deadline_ns = clock_now_ns() + PASS_PATIENCE_NS;
    for (bool patient = true; patient && held;) {
        thread->counters.submitting = false;
        patient = pause_until(deadline_ns);
        thread->counters.submitting = true;
    }
}

void gate_pass(struct thread *thread) {
    thread->counters.submitting = true;
    if (held)
        wait_for_release(thread);
}

void gate_leave(struct thread *thread) {
    atomic_store_explicit(&thread->counters.submitting, false, memory_order_release);
}

bool gate_hold(struct thread *thread, int64_t patience_ns) {
    for (int64_t deadline_ns = 0; atomic_exchange(&held, true);) {
        deadline_ns = deadline_ns ?: clock_now_ns() + patience_ns;
        if (!pause_until(deadline_ns))
            return false;
    }
    holder = thread;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    return true;
}

void gate_release(void) {
    pthread_setcancelstate(cancel_state, NULL);
    held = false;
}

bool gate_drain(int64_t patience_ns) {
    int64_t deadline_ns = clock_now_ns() + patience_ns;
    THREAD_FOREACH (thread)
        while (thread != holder && thread->counters.submitting)
            if (!pause_until(deadline_ns))
                return false;
    return true;
}
