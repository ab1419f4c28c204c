/* `--source stalls` and `--source memory`: counters for each instruction, mapped to source lines.
 *
 * The library calls these hooks only when `settings.source` is set; exact counters are then off.
 * Driver calls made inside a hook are not recorded. */
#pragma once

#include "gpu/cupti.h"

enum source_mode { SOURCE_NONE, SOURCE_STALLS, SOURCE_MEMORY };

/* Once, after CUPTI is loaded. Returns whether kernels may be traced in this mode. */
bool source_start(enum source_mode mode);

/* From CUPTI's resource callbacks, so these may not flush activity records. */
void source_context_created(CUcontext context);
void source_context_destroying(CUcontext context);
void source_module_loaded(CUcontext context, const CUpti_ModuleResourceData *module);

/* Around a kernel or graph launch, on the launching thread. `name` is mangled, and NULL for a
 * graph. `chosen` says whether --kernel, --range and the window of capture allow the launch. */
void source_launch_enter(CUcontext context, const char *name, bool chosen, CUfunction function);
void source_launch_exit(CUcontext context, const char *name, bool chosen);

/* Every 100 ms, on the library's own thread. */
void source_tick(void);

/* Before the process ends or execs, after the last tick. It may come more than once. */
void source_finish(void);
