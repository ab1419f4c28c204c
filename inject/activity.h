/* Turns CUPTI's activity records on and off, and keeps their buffers moving. */
#pragma once

#include <stdbool.h>

#include "common/error.h"

/* Without it, the other functions here do nothing. */
struct error *activity_start(void);
bool activity_is_started(void);

/* Call at the creation of a context: unified-memory records can be set up only then. */
void activity_context_created(void);
/* Call when the program gets managed memory. Says once if its faults cannot be recorded. */
void activity_expect_unified(void);

/* All kinds of record, for the window of capture. */
void activity_trace(bool on);
/* False also while they are being turned on or off. */
bool activity_is_tracing(void);
/* Kernel records alone, around one launch. */
void activity_pause_kernels(bool pause);

/* Delivers the buffers whose work has all finished. Never from a buffer or resource callback. */
void activity_flush(void);
/* Whether CUPTI holds no buffer. */
bool activity_is_drained(void);
/* Delivers all of them: work that is still running loses its times. */
void activity_flush_forced(void);
/* `activity_flush`, for the regular tick. It forces one where a kernel that never ends would
 * otherwise hold back ever more records. */
void activity_tick(void);
