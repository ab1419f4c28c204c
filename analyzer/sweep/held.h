/* When gpuprof held each process up or was not recording it: time that is not the program's own. */
#pragma once

#include "db/query.h"

struct held;

/* Without `by_profiler`, only the time outside the window counts. */
struct error *held_load(sqlite3 *db, bool by_profiler, struct held **out);
void held_destroy(struct held *held);
DEFINE_CLEANUP(struct held *, held_destroy)

/* How much of an interval it is. Quickest for intervals near the one before. */
int64_t held_ns(struct held *held, int64_t process, int64_t start_ns, int64_t end_ns);
