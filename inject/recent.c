#include "inject/recent.h"

#include <string.h>

#include "inject/counters/counters.h"
#include "inject/digest.h"
#include "inject/hot.h"

static _Atomic uint32_t generation;

static uint64_t digest_of(const struct launch *launch) {
    const struct launch_size *size = &launch->size;
    uint64_t digest = digest_add(0, (uintptr_t)launch->function);
    digest = digest_add(digest, (uintptr_t)launch->context);
    digest = digest_add_pair(digest, size->grid[0], size->block[0]);
    digest = digest_add_pair(digest, size->grid[1], size->block[1]);
    digest = digest_add_pair(digest, size->grid[2], size->block[2]);
    return digest_add_pair(digest, size->dynamic_shared_bytes,
                           atomic_load_explicit(&generation, memory_order_relaxed));
}

static COLD struct kernel *add(struct recent_shape *set, uint64_t digest,
                               const struct launch *launch) {
    memmove(set + 1, set, (RECENT_WAYS - 1) * sizeof *set);
    *set = (struct recent_shape){digest, counters_find(launch)};
    return set->kernel;
}

bool recent_find(struct recent_shapes *recent, const struct launch *launch,
                 struct kernel **kernel) {
    uint64_t digest = digest_of(launch);
    struct recent_shape *set = recent->sets[digest % RECENT_SETS];
    for (size_t way = 0; way < RECENT_WAYS; way++) {
        if (LIKELY(set[way].digest == digest)) {
            *kernel = set[way].kernel;
            __builtin_prefetch(*kernel, 1); /* It arrives while the stack is recognised. */
            return true;
        }
    }
    *kernel = add(set, digest, launch);
    return false;
}

void recent_forget_all(void) {
    generation++;
}
