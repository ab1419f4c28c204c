/* Hooks for the driver calls that change the state of the recording. */
#pragma once

#include "inject/api.h"

void hook_primary_retain(const struct call *call);
void hook_primary_release(const struct call *call);
void hook_context_destroy(const struct call *call);
void hook_module_unload(const struct call *call);

void hook_capture_begin_enter(const struct call *call);
void hook_capture_begin_exit(const struct call *call);
void hook_capture_end(const struct call *call);
void hook_kernel_node(const struct call *call);

void hook_cache_config(const struct call *call);
void hook_profiler_start(const struct call *call);
void hook_profiler_stop(const struct call *call);
