/* GPU time by host call stack, as a tree from the outermost frames down to kernels and copies. */
#pragma once

#include "analyzer/stacks.h"

enum flame_kind {
    FLAME_ROOT,
    FLAME_FRAME,    /* `id` is an index of `stacks.frames`. */
    FLAME_KERNEL,   /* `id` is the function's. */
    FLAME_TRANSFER, /* `id` is an `enum direction`. */
};

struct flame_node {
    enum flame_kind kind;
    int depth; /* 0 for the root. */
    int64_t id;
    double events, total_ns; /* Of all the work below it. */
};

struct flame {
    VEC(struct flame_node) nodes; /* Depth first, and siblings by time, most first. */
};

/* Fills a zeroed `flame`; free its nodes afterwards. With `user_only`, the frames of libraries are
 * left out. Work whose stack is unknown hangs from the root. */
struct error *flame_load(sqlite3 *db, const struct stacks *stacks, bool user_only,
                         struct flame *flame);
