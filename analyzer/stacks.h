/* All call stacks of a capture. */
#pragma once

#include "common/vec.h"
#include "db/query.h"

/* Text that is unknown is NULL, and a line 0. */
struct call_frame {
    int64_t id;
    char *function, *file, *module;
    int64_t line;
    bool is_user;
};

struct call_stack {
    int64_t id;
    char *site;
    VEC(size_t) frames; /* Indexes of `stacks.frames`, innermost first. */
};

struct stacks {
    VEC(struct call_frame) frames; /* By id. */
    VEC(struct call_stack) list;   /* By id. */
};

/* Fills a zeroed `stacks`. Clear it afterwards, whether or not this fails. */
struct error *stacks_load(sqlite3 *db, struct stacks *stacks);
void stacks_clear(struct stacks *stacks);

/* NULL if there is none. */
struct call_stack *stacks_find(const struct stacks *stacks, int64_t id);
