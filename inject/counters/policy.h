/* Decides whether and how to count a launch. */
#pragma once

#include "inject/counters/attempt.h"

/* Whether a chosen launch is worth a closer look. It is cheap, and any thread may ask. `nth` counts
 * the kernel's chosen launches from 0. */
bool policy_is_interested(const struct kernel *kernel, uint32_t nth);

/* For the holder of the gate. Sets `attempt->thread->counting` if the launch is being counted. */
struct error *policy_enter(struct attempt *attempt, bool interested, uint32_t nth);
