/* Finds the thread that waits in `backward()` while one of PyTorch's autograd threads launches. */
#pragma once

#include "inject/hot.h"
#include "inject/python_memory.h"

enum { PYTHON_WAITER_FRAMES = 96 };

enum python_role { PYTHON_OTHER, PYTHON_WAITS, PYTHON_RUNS_A_NODE };

struct python_known_role {
    struct python_frame frame;
    enum python_role role;
};

struct python_waiter {
    int task;           /* The backward pass that this describes, or -1. */
    uint64_t thread_id; /* The interpreter's number for the thread; 0 if it is not known. */
    size_t count;
    struct python_frame frames[PYTHON_WAITER_FRAMES];
    struct python_known_role roles[16]; /* The oldest makes room. */
    size_t roles_learned;
    struct python_route route;
};

/* Looks for PyTorch in the process. Takes the dynamic loader's lock. */
void python_autograd_start(void);

/* Call once on each thread. Returns the thread's own waiter, or NULL unless it is autograd's. */
COLD struct python_waiter *python_autograd_claim(void);

/* Whether a new backward pass may have begun since the last `python_autograd_find`. */
bool python_autograd_is_stale(const struct python_waiter *waiter);

/* Searches the thread states from `first` on. Where threads wait at different lines there is no
 * telling whose pass this is, and the waiter gets no frames. */
COLD void python_autograd_find(struct python_waiter *waiter, const struct python_layout *layout,
                               uintptr_t first);
