/* The life of the recording in one process: its start, its thread, and its end. */
#pragma once

#include <stdbool.h>

#include "common/vocabulary.h"
#include "gpu/driver.h"
#include "inject/hot.h"

/* Call when the library is loaded. */
void recording_prepare(void);

/* Call when CUDA starts. Whatever fails, the program goes on, and the capture says why. */
void recording_start(void);

/* False until the start, and in a child that was forked after it. */
bool recording_is_ours(void);
bool recording_holds_cupti(void);

/* Gets all that has finished into the spool, and marks its end. The library's thread does the work
 * and the wait for it is bounded, so this is safe in a signal handler and after vfork. */
void recording_finish(enum ending ending);
/* Has `exit` finish the recording before the exit handlers of all that is loaded by now. Call it
 * again once CUPTI has loaded more. */
void recording_finish_before_exit(void);
/* After an exec that failed. */
void recording_resume(void);

/* Call after a driver call. Exit handlers that run after ours can still give the GPU work. */
void recording_call_done(enum api_class api_class, bool succeeded);
COLD void recording_kernel_faulted(CUresult result);
