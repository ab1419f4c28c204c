/* One kernel launch, whichever driver function made it. */
#pragma once

#include <stdbool.h>

#include "gpu/cupti.h"
#include "inject/functions.h"
#include "inject/hot.h"

enum launch_form { LAUNCH_UNREAD, LAUNCH_PLAIN, LAUNCH_COOPERATIVE, LAUNCH_EXTENSIBLE };

/* What is known of a kernel shape before it has run. No padding. */
struct launch_size {
    uint32_t grid[3], block[3];
    uint32_t dynamic_shared_bytes;
};

struct launch {
    CUcontext context;
    CUfunction function; /* Or a CUkernel. */
    const char *name;    /* Mangled. */
    struct launch_size size;
    const CUlaunchConfig *config; /* NULL unless it is an extensible launch. */
    CUstream stream; /* Never NULL: the default streams are named by their special handles. */
    void **arguments, **extra;
    uint32_t correlation;
    enum launch_form form;
    bool captured; /* It goes into a graph, and does not run now. */
    bool in_chosen_range;
};

/* The handle that means the same in any driver function. */
static inline CUstream explicit_stream(CUstream stream, bool per_thread_default) {
    return stream ?: per_thread_default ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

/* Fills all of `launch` but `in_chosen_range`. Returns false for a call that must fail. */
bool launch_read(struct launch *launch, const CUpti_CallbackData *call, enum launch_form form,
                 bool per_thread_default);

bool launch_is_cooperative(const struct launch *launch);

/* `functions_learn` for its function. */
COLD struct function_traits launch_learn(const struct launch *launch);

/* Whether an argument seems to point into ordinary host memory, which some systems let kernels
 * use. True if the arguments cannot be read. */
bool launch_points_to_host(const struct launch *launch);
