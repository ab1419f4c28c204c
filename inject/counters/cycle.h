/* Counts without replay, over several launches of each kernel.
 *
 * A cycle takes the variants with the most GPU time as its targets. Each hardware pass counts one
 * launch of each, and checks by its duration that it did the same work as the others. Those that
 * were seen to finish alone then get one patched launch each. */
#pragma once

#include "inject/counters/attempt.h"

bool cycle_is_running(void);
/* Whether the cycle wants to see the launch at this position, whatever its kernel. Any thread may
 * ask. */
bool cycle_is_due(uint64_t position);
/* Any thread may ask this too. */
bool cycle_awaits_launches(void);

int64_t cycle_cost_ns(const struct attempt *attempt);
/* Starts one, whose targets include the attempt's variant if it ranks high enough. */
void cycle_begin(const struct attempt *attempt);

/* Counts the launch if the running cycle needs it, and moves the cycle on, perhaps to its end. */
struct error *cycle_enter(const struct attempt *attempt);
struct error *cycle_exit(const struct attempt *attempt, bool launched);

/* Ends it early. With `save`, the GPU is idle and the open pass is read first. The profiler's
 * session is left for the caller to end. */
struct error *cycle_abandon(bool save);
