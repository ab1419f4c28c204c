/* When to end a session that the program has left behind for launches that cannot be counted. */
#pragma once

#include <stdbool.h>

/* From any thread, at such a launch. */
bool desertion_is_due(void);
/* For the holder of the gate: whether the GPU is quiet, so that the session can end now. The work
 * in flight may be waiting for this launch, so it only glances. */
bool desertion_try(void);
