/* What each of the two modes of `--source` provides. Calls for one probe come one at a time. */
#pragma once

#include <stdatomic.h>

#include "gpu/cupti.h"
#include "inject/source/tally.h"

/* The method at work in one context. */
struct probe {
    _Atomic(CUcontext) context;
    atomic_bool is_open, was_opened, has_failed;
    void *state; /* The method's own. */
};

struct source_method {
    /* Set if `collect` waits for the GPU, and so must not meet work in flight or a stream capture.
     * Such a method is opened at the first launch that is chosen, the other with the context. */
    bool needs_quiet;
    struct error *(*open)(struct probe *probe);
    /* Hands the counts so far to the tally. */
    struct error *(*collect)(struct probe *probe);
    /* Frees the state, also after a failure. */
    struct error *(*close)(struct probe *probe);
    /* Says why kernels that were chosen have no counts. */
    void (*explain)(const struct tally_coverage *coverage);
};

extern const struct source_method source_stalls, source_memory;
