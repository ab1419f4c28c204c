/* The library's settings, read from the environment when it is loaded. See common/settings.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "inject/source.h"

enum counter_mode { COUNTERS_AUTO, COUNTERS_ALL, COUNTERS_SAMPLED, COUNTERS_OFF };
extern const char *const counter_mode_words[];

struct settings {
    const char *spool, *kernel, *range, *like, *cupti; /* NULL if unset, but for `spool`. */
    enum counter_mode counters;
    enum source_mode source;
    uint32_t launch_skip;
    int64_t budget_ns;   /* -1 for the default. */
    int64_t duration_ns; /* -1 for no end. */
    int64_t delay_ns;
    int64_t run_start_ns, process_start_ns;
    bool profiler_api;
    const char *invalid; /* The name of a variable whose value was not understood. */
};

extern struct settings settings;

void settings_read(void);
