/* The process's CUDA contexts, and whether their work has finished. Thread-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "gpu/driver.h"

/* The first one also writes the device records. */
void contexts_add(CUcontext context);
void contexts_remove(CUcontext context);

/* The ordinal of a context's device; 0 if it is unknown. */
int contexts_device(CUcontext context);

/* Counts stream captures as they begin (+1) and end (-1). While one is open, many harmless-looking
 * driver calls would break it. */
void contexts_count_capture(int change);
bool contexts_any_capture(void);
bool contexts_stream_is_capturing(CUstream stream);

/* Waits until all that has been submitted so far has finished, but never for longer than
 * `patience_ns`: a kernel may be waiting for something that the caller has yet to do. Returns
 * whether it saw the work finish. One thread at a time. */
bool contexts_wait_idle(int64_t patience_ns);
