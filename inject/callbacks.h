/* CUPTI's callbacks: each hooked driver call, contexts and modules, and CUPTI's own failures. */
#pragma once

#include <stdbool.h>

#include "common/error.h"

struct error *callbacks_start(void);
/* After a start that failed, here or later. */
void callbacks_stop(void);

/* Whether they still arrive: another user of CUPTI can shut it down. */
bool callbacks_are_alive(void);
