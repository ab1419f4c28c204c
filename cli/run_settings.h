/* Turns the options of `gpuprof run` into what the injected library and the collector need. */
#pragma once

#include "cli/command.h"

/* The path of the capture, with %p, %h and %r filled in. The caller frees it. */
struct error *run_output_path(const struct arguments *arguments, char **out);

/* Checks the options against each other, and sets or unsets each variable of common/settings.h
 * that an option stands for. The plan of --like is written into `directory`. */
struct error *run_settings_apply(const struct arguments *arguments, const char *directory);

/* The value of --counters that is in force. */
const char *run_counters(const struct arguments *arguments);

/* The options that limit recording to a part of the run, or NULL. The caller frees it. */
char *run_window(const struct arguments *arguments);
/* Likewise, the options that choose kernels by name or range. */
char *run_selection(const struct arguments *arguments);
