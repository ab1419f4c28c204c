/* Counts all counters in one launch, by kernel replay. */
#pragma once

#include "inject/counters/attempt.h"

bool replay_is_possible(void);
int64_t replay_cost_ns(const struct attempt *attempt);

/* The GPU is quiet. */
struct error *replay_enter(const struct attempt *attempt);
struct error *replay_exit(const struct attempt *attempt, bool launched);
