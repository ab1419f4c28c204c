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

static enum python_role role_at(const struct python_location *location) {
    const char *function = location->function;
    if (!strstr(location->file, AUTOGRAD_PACKAGE))
        return PYTHON_OTHER;
    if (!strcmp(function, "_engine_run_backward") || !strcmp(function, "backward") ||
        !strcmp(function, "grad"))
        return PYTHON_WAITS;
    return !strcmp(function, "apply") ? PYTHON_RUNS_A_NODE : PYTHON_OTHER;
}

/* Threads stand at the same frames in each pass, and describing one takes ten system calls. */
static enum python_role role_of(struct python_waiter *waiter, const struct python_layout *layout,
                                const struct python_frame *frame) {
    struct python_known_role *known = waiter->roles;
    for (; known < waiter->roles + COUNT_OF(waiter->roles); known++)
        if (memcmp(&known->frame, frame, sizeof *frame) == 0)
            return known->role;
    struct python_location location;
    if (!python_describe(layout, PYTHON_FOREIGN, frame, &location))
        return PYTHON_OTHER;
    known = &waiter->roles[waiter->roles_learned++ % COUNT_OF(waiter->roles)];
    *known = (struct python_known_role){*frame, role_at(&location)};
    return known->role;
}

/* Returns 0 unless the thread waits for a backward pass of the program's. */
static size_t read_waiting_frames(struct python_waiter *waiter, const struct python_layout *layout,
                                  uintptr_t thread, struct python_frame *frames) {
    uintptr_t link = PYTHON_READ(PYTHON_FOREIGN, uintptr_t, thread + layout->thread_frame);
    if (!python_walk(layout, PYTHON_FOREIGN, link, frames, 1) ||
        role_of(waiter, layout, &frames[0]) != PYTHON_WAITS)
        return 0;
    size_t count = python_walk(layout, PYTHON_FOREIGN, link, frames, PYTHON_WAITER_FRAMES);
    /* Checkpointing makes autograd's own threads wait, in a pass nested in the program's. */
    return count && role_of(waiter, layout, &frames[count - 1]) != PYTHON_RUNS_A_NODE ? count : 0;
}

static void search(struct python_waiter *waiter, const struct python_layout *layout,
                   uintptr_t first) {
    uintptr_t thread = first;
    for (size_t seen = 0; thread && seen < MAX_THREAD_STATES;
         seen++, thread = PYTHON_READ(PYTHON_FOREIGN, uintptr_t, thread + layout->thread_next)) {
        struct python_frame frames[PYTHON_WAITER_FRAMES];
        size_t count = read_waiting_frames(waiter, layout, thread, frames);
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

void python_autograd_find(struct python_waiter *waiter, const struct python_layout *layout,
                          uintptr_t first) {
    waiter->task = current_task();
    waiter->thread_id = 0;
    waiter->count = 0;
    python_route_begin(&waiter->route);
    search(waiter, layout, first);
    python_route_end();
}
