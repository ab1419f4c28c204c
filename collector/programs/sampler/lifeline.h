/* Standard input: a socket from `gpuprof run`. It carries the UUID of the GPU to sample, and its
 * end is the end of the run, however that came about. The first time that the sampler waits, it
 * says there that it is ready, and the program starts. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Reads it on a thread of its own, which kills the process a few seconds after its end, in case
 * the driver never returns. `gpu` is the wanted GPU if that is already known, or NULL. */
void lifeline_start(const char *gpu);

/* Sleeps until the deadline or until there is news. Returns false once the run has ended or has
 * turned out to use another GPU than this one. */
bool lifeline_goes_on(const char *gpu, int64_t deadline_ns);

/* The GPU that the program uses, in NVIDIA's text form, or NULL while that is unknown. */
const char *lifeline_wanted_gpu(void);
/* Waits to learn it. NULL if the run ended first. */
const char *lifeline_await_gpu(void);
