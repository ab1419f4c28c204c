#include "inject/python_autograd.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <sys/prctl.h>

#include "common/cleanup.h"
#include "common/prefix.h"

#define AUTOGRAD_PACKAGE "torch/autograd/"

enum { MAX_THREAD_STATES = 4096, NO_TASK = -1 };

/* Autograd has one thread for each device, and they never end. */
static struct python_waiter waiters[128];
static atomic_size_t waiters_claimed;

/* torch::autograd::get_current_graph_task_id, which reads a thread-local. With it the waiter's
 * frames are read once a pass; without it, in each launch. */
static int (*get_task)(void);

static int current_task(void) {
    return get_task ? get_task() : NO_TASK;
}

void python_autograd_start(void) {
    void *torch = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
    if (torch)
        get_task = dlsym(torch, "_ZN5torch8autograd25get_current_graph_task_idEv");
}

struct python_waiter *python_autograd_claim(void) {
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    if (!starts_with(name, "pt_autograd_"))
        return NULL;
    size_t index = atomic_fetch_add(&waiters_claimed, 1);
    if (index >= COUNT_OF(waiters))
        return NULL;
    waiters[index].task = NO_TASK;
    return &waiters[index];
}

bool python_autograd_is_stale(const struct python_waiter *waiter) {
    return waiter->task == NO_TASK || waiter->task != current_task();
}

static bool is_in_autograd(const struct python_layout *layout, const struct python_frame *frame,
                           const char *const *functions) {
    struct python_location location;
    if (!python_describe(layout, PYTHON_FOREIGN, frame, &location) ||
        !strstr(location.file, AUTOGRAD_PACKAGE))
        return false;
    while (*functions && strcmp(*functions, location.function) != 0)
        functions++;
    return *functions;
}

/* Returns 0 unless the thread waits for a backward pass of the program's. */
static size_t read_waiting_frames(const struct python_layout *layout, uintptr_t thread,
                                  struct python_frame *frames) {
    static const char *const waits[] = {"_engine_run_backward", "backward", "grad", NULL};
    static const char *const runs_a_node[] = {"apply", NULL};
    uintptr_t link = PYTHON_READ(PYTHON_FOREIGN, uintptr_t, thread + layout->thread_frame);
    if (!python_walk(layout, PYTHON_FOREIGN, link, frames, 1) ||
        !is_in_autograd(layout, &frames[0], waits))
        return 0;
    size_t count = python_walk(layout, PYTHON_FOREIGN, link, frames, PYTHON_WAITER_FRAMES);
    /* Checkpointing makes autograd's own threads wait, in a pass nested in the program's. */
    return count && !is_in_autograd(layout, &frames[count - 1], runs_a_node) ? count : 0;
}

void python_autograd_find(struct python_waiter *waiter, const struct python_layout *layout,
                          uintptr_t first) {
    waiter->task = current_task();
    waiter->thread_id = 0;
    waiter->count = 0;
    uintptr_t thread = first;
    for (size_t seen = 0; thread && seen < MAX_THREAD_STATES;
         seen++, thread = PYTHON_READ(PYTHON_FOREIGN, uintptr_t, thread + layout->thread_next)) {
        struct python_frame frames[PYTHON_WAITER_FRAMES];
        size_t count = read_waiting_frames(layout, thread, frames);
        if (!count)
            continue;
        if (!waiter->count) {
            waiter->thread_id = PYTHON_READ(PYTHON_FOREIGN, uint64_t, thread + layout->thread_id);
            waiter->count = count;
            memcpy(waiter->frames, frames, count * sizeof *frames);
            continue;
        }
        waiter->thread_id = 0;
        if (count != waiter->count || memcmp(frames, waiter->frames, count * sizeof *frames) != 0) {
            waiter->count = 0;
            return;
        }
    }
}
