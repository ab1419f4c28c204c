/* Ties unified-memory events to the kernel that was running, and works out who waited how long. */
#pragma once

#include "analyzer/sweep/actors.h"
#include "analyzer/sweep/events.h"

struct faults;

/* `actors` must outlive it. */
struct faults *faults_create(sqlite3 *db, const struct actors *actors);
void faults_destroy(struct faults *faults);

/* Give both in order of their start. */
void faults_add_kernel(struct faults *faults, const struct event_row *launch);
/* Returns the time until which the event holds things up. */
int64_t faults_add_event(struct faults *faults, const struct event_row *event);

/* Completes `unified_events.launch_id`, `unified_traffic` and `unified_touchers`. */
struct error *faults_store(struct faults *faults);
