/* For the path that every launch takes.
 *
 * Between two launches, a framework pushes our code, our tables and what the processor has learned
 * of our branches out of its caches, and each line that we fetch again pushes out one of its own.
 * So that path reads few lines, and runs straight. */
#pragma once

enum { CACHE_LINE = 64 };

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* For a function that few launches call. */
#define COLD __attribute__((cold, noinline))
