/* Projects each NVTX range onto the GPU work that was launched inside it. */
#pragma once

#include "analyzer/sweep/actors.h"
#include "analyzer/sweep/events.h"

struct projection;

/* `actors` must outlive it. Destroy it whether or not this fails. */
struct error *projection_create(sqlite3 *db, const struct actors *actors, struct projection **out);
void projection_destroy(struct projection *projection);

/* Give ranges at their start, and launches and transfers at the start of their call. */
void projection_add_range(struct projection *projection, const struct event_row *range);
void projection_add_call(struct projection *projection, const struct event_row *work);
/* A synchronisation or a copy that blocks, at its start. */
void projection_add_wait(struct projection *projection, int64_t origin_id, int64_t start_ns);

/* Completes `range_projections`, and fills `range_work`. */
struct error *projection_store(struct projection *projection);
