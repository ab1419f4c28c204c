/* Until the source modes exist, they record nothing. */
#include "inject/source.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
bool source_start(enum source_mode mode) {
    return true;
}
void source_context_created(CUcontext context) {}
void source_context_destroying(CUcontext context) {}
void source_module_loaded(CUcontext context, const CUpti_ModuleResourceData *module) {}
void source_launch_enter(CUcontext context, const char *name, bool chosen, CUfunction function) {}
void source_launch_exit(CUcontext context, const char *name, bool chosen) {}
void source_tick(void) {}
void source_finish(void) {}
