/* When gpuprof held a process or a thread up, or was not recording: time that is not its own. */
#pragma once

#include "db/query.h"

enum held_kind {
    HELD_PROCESS, /* Any of its threads was held, or it was outside its window. */
    HELD_THREAD,  /* The thread itself was inside gpuprof. */
    HELD_WINDOW,  /* The process was outside its window. */
    HELD_KIND_COUNT,
};

struct held;

struct error *held_load(sqlite3 *db, enum held_kind kind, struct held **out);
void held_destroy(struct held *held);
DEFINE_CLEANUP(struct held *, held_destroy)

/* How much of an interval it is, for the process or thread `owner`. Quickest for intervals near the
 * one before. */
int64_t held_ns(struct held *held, int64_t owner, int64_t start_ns, int64_t end_ns);
