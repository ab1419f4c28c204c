/* The window of capture: --delay, --duration and --profiler-api. Outside it only allocations are
 * recorded. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether any of the options is in use. */
bool window_is_limited(void);
bool window_is_open(void);
/* Whether something that began at `start_ns`, and ends now, lies partly in a window. */
bool window_touches(int64_t start_ns);
/* Whether a recent moment lies in a window. */
bool window_holds(int64_t time_ns);

/* Whether --duration has run out. */
bool window_is_over(void);

/* Opens or closes it as the clock says. Call at the start, and then regularly. */
void window_update(void);
/* For cudaProfilerStart and cudaProfilerStop. */
void window_request(bool open);
/* Records the time since it last closed, for the end of the process. */
void window_finish(void);
/* Writes a notice if the window never opened. */
void window_explain(void);
