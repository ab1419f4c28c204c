/* Driver calls that come after the recording has finished, as from an exit handler that is older
 * than ours. Nothing of ours may run after such a call, so each one collects its own records. */
#pragma once

#include <stdbool.h>

#include "common/clock.h"
#include "common/vocabulary.h"
#include "inject/hot.h"

/* How long an ending waits for the work that is still on the GPU. */
#define LAST_WORK_PATIENCE_NS (500 * NS_PER_MS)

/* Call after each such call. `may_wait` is for a call that succeeded on the thread that runs the
 * exit handlers. Returns whether the spool should be saved. */
COLD bool late_work_collect(enum api_class api_class, bool may_wait);
