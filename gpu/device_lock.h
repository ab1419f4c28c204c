/* Keeps gpuprof's processes, such as ranks that share a GPU, from fighting over its counters. */
#pragma once

#include <stdbool.h>

/* Takes this machine's lock for a device, until the process ends. Returns false, at once, if
 * another process has it. Needs an initialised driver. Not thread-safe. */
bool device_lock_try(int device);

/* For the child of a fork, which would otherwise keep its parent's locks alive. */
void device_lock_forget(void);
