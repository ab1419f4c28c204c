/* Finds where a call comes from: its stack, its thread and its NVTX ranges, as one id. */
#pragma once

#include "inject/thread.h"

/* Loads the unwinder and looks for Python. Without them, stacks are empty and a notice says so. */
void origin_start(void);

/* The origin of the call that `thread`, the calling one, is in. `api` is a string id. `hint` is
 * anything that tends to go with the stack, or NULL. Also sets `thread->launch.in_chosen_range`. */
uint32_t origin_here(struct thread *thread, uint32_t api, enum api_class api_class,
                     const void *hint);

/* The id of a stack that holds just one instruction. */
uint32_t origin_stack_of(uintptr_t program_counter);
