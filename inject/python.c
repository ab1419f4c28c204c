#include "inject/python.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/cleanup.h"
#include "inject/hot.h"
#include "inject/python_autograd.h"

/* NULL unless there is an interpreter that can be read. */
static const struct python_layout *layout;

/* Each of these only reads a variable, and needs no lock. */
static struct {
    uintptr_t (*this_thread)(void);
    int (*is_finalizing)(void);
    uintptr_t (*main_interpreter)(void);
    uintptr_t (*first_thread)(uintptr_t interpreter);
} python;

/* What each Python thread last passed as `owner`, by the interpreter's number for the thread. */
static struct owner_slot {
    _Atomic uint64_t thread_id;
    void *_Atomic owner;
} owners[1024];

static _Thread_local struct {
    bool known;
    struct python_waiter *waiter;
} this_thread;

static bool find_functions(void) {
    python.this_thread = dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    python.is_finalizing = dlsym(RTLD_DEFAULT, "Py_IsFinalizing");
    if (!python.is_finalizing)
        python.is_finalizing = dlsym(RTLD_DEFAULT, "_Py_IsFinalizing");
    python.main_interpreter = dlsym(RTLD_DEFAULT, "PyInterpreterState_Main");
    python.first_thread = dlsym(RTLD_DEFAULT, "PyInterpreterState_ThreadHead");
    return python.this_thread && python.is_finalizing && python.main_interpreter &&
           python.first_thread;
}

/* Each of these builds gives objects another header, and has a function that the others lack. */
static const char *unusual_build(void) {
    if (dlsym(RTLD_DEFAULT, "_Py_MergeZeroLocalRefcount"))
        return "free-threaded ";
    return dlsym(RTLD_DEFAULT, "PyModule_Create2TraceRefs") ? "reference-tracing " : NULL;
}

const char *python_start(void) {
    const char *(*get_version)(void) = dlsym(RTLD_DEFAULT, "Py_GetVersion");
    if (!get_version)
        return NULL;
    char *rest;
    int major = (int)strtol(get_version(), &rest, 10);
    int minor = *rest == '.' ? (int)strtol(rest + 1, NULL, 10) : 0;
    const struct python_layout *found = python_layout_find(major, minor);
    const char *build = unusual_build();
    if (found && !build && find_functions()) {
        python_autograd_start();
        layout = found;
        return NULL;
    }
    static char refusal[200];
    snprintf(refusal, sizeof refusal,
             "Python lines are missing from sites and stacks: this is %sPython %d.%d. "
             "Use a standard build of CPython 3.10 to 3.13 to get them.",
             build ? build : "", major, minor);
    return refusal;
}

static void set_owner(uint64_t thread_id, void *owner) {
    struct owner_slot *slot = &owners[thread_id % COUNT_OF(owners)];
    if (LIKELY(slot->thread_id == thread_id && slot->owner == owner))
        return;
    slot->thread_id = 0;
    slot->owner = owner;
    slot->thread_id = thread_id;
}

static void *get_owner(uint64_t thread_id) {
    struct owner_slot *slot = &owners[thread_id % COUNT_OF(owners)];
    if (UNLIKELY(!thread_id || slot->thread_id != thread_id))
        return NULL;
    void *owner = slot->owner;
    return slot->thread_id == thread_id ? owner : NULL;
}

static size_t own_frames(struct python_frame *frames, size_t capacity, void *owner, bool may_wait) {
    uintptr_t thread = python.this_thread();
    if (UNLIKELY(!thread || python.is_finalizing()))
        return 0;
    uintptr_t link = PYTHON_READ(PYTHON_OWN, uintptr_t, thread + layout->thread_frame);
    uint64_t thread_id = PYTHON_READ(PYTHON_OWN, uint64_t, thread + layout->thread_id);
    /* Finalisation frees the states of threads that still run, though never their frames. It sets
     * its flag first, so what was read is good if the flag is still clear. */
    atomic_thread_fence(memory_order_acquire);
    if (UNLIKELY(python.is_finalizing()))
        return 0;
    if (may_wait) /* Autograd's threads get a new number for each call into Python. */
        set_owner(thread_id, owner);
    return python_walk(layout, PYTHON_OWN, link, frames, capacity);
}

static size_t waiting_frames(struct python_waiter *waiter, struct python_frame *frames,
                             size_t capacity) {
    if (python_autograd_is_stale(waiter)) {
        uintptr_t interpreter = python.main_interpreter();
        bool alive = interpreter && !python.is_finalizing();
        python_autograd_find(waiter, layout, alive ? python.first_thread(interpreter) : 0);
    }
    size_t count = waiter->count < capacity ? waiter->count : capacity;
    for (size_t i = 0; i < count; i++)
        frames[i] = waiter->frames[i];
    return count;
}

size_t python_frames(struct python_frame *frames, size_t capacity, void *owner, void **waiter) {
    *waiter = NULL;
    if (!layout)
        return 0;
    if (!this_thread.known) {
        this_thread.known = true;
        this_thread.waiter = python_autograd_claim();
    }
    struct python_waiter *waiting = this_thread.waiter;
    size_t count = own_frames(frames, capacity, owner, !waiting);
    if (waiting) {
        count += waiting_frames(waiting, frames + count, capacity - count);
        *waiter = get_owner(waiting->thread_id);
    }
    return count;
}

bool python_locate(const struct python_frame *frame, struct python_location *location) {
    return python_describe(layout, this_thread.waiter ? PYTHON_FOREIGN : PYTHON_OWN, frame,
                           location);
}
