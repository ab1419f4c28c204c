/* `--source stalls` and `--source memory`: counters for each instruction, mapped to source lines.
 *
 * The library calls these hooks only when `settings.source` is set; exact counters are then off.
 * Driver calls made inside a hook are not recorded. */
#pragma once

#include "gpu/cupti.h"
#include "inject/hot.h"

enum source_mode { SOURCE_NONE, SOURCE_STALLS, SOURCE_MEMORY };

struct thread;

/* Once, after CUPTI is loaded. Returns whether activity records may be on in this mode. */
bool source_start(enum source_mode mode);

/* From CUPTI's resource callbacks, so these may not flush activity records. */
void source_context_created(CUcontext context);
void source_context_destroying(CUcontext context);
void source_module_loaded(const CUpti_ModuleResourceData *module);

/* Before a kernel or graph launch. `name` is mangled, and NULL for a graph. `chosen` says whether
 * --kernel, --range and the window of capture allow the launch. */
COLD void source_launch(struct thread *thread, CUcontext context, const char *name, bool chosen);

/* Before a call that unloads device code, which would take its counts with it. */
void source_interrupt(struct thread *thread);

/* Every 100 ms, on the library's own thread. */
void source_tick(void);

/* Before the process ends or execs, after the last tick. It may come more than once. */
void source_finish(void);
