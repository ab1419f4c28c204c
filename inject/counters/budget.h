/* The time that counting may take from the program. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Around the time for which a thread is held up. It is charged, and written as a span. */
void budget_begin(void);
void budget_end(uint32_t thread);
/* Takes off the time that the thread spent waiting for the program's own GPU work. */
void budget_forgive(int64_t time_ns);

int64_t budget_spent_ns(void);

/* Kernels with this share of the GPU time may use the whole budget. */
#define BUDGET_HEAVY_SHARE 0.02

/* Whether something of this cost is worth doing for kernels that hold `share`, from 0 to 1, of the
 * GPU time so far. The end of the budget is kept for the larger shares. */
bool budget_allows(int64_t cost_ns, double share);

/* False under `--counters all` and `--like`. */
bool budget_applies(void);
