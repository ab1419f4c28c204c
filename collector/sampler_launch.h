/* The sampler processes of `gpuprof run --counters sampled`: one for each GPU in use. */
#pragma once

#include <stdint.h>

#include "common/error.h"

/* How long a sampler may take to end once the run has. Then it kills itself. */
enum { SAMPLER_GRACE_SECONDS = 3 };
/* The longest that the program is kept waiting for the standby. */
enum { SAMPLER_START_SECONDS = 3 };

struct samplers;

/* Starts a standby, which will serve the first GPU, and waits until it is as ready as it can be.
 * Call it before the run's clock starts. `program` is the path of gpuprof-sampler. Both strings
 * outlive the object. */
struct samplers *samplers_create(const char *program, const char *spool_directory);

/* Called once for each GPU, when a process first makes a context on it. Must not wait. The caller
 * has threads and blocks most signals, so a sampler needs a mask of its own. */
struct error *samplers_start(struct samplers *samplers, const uint8_t uuid[16]);

/* Ends the samplers and waits until their spools are whole. The caller reaps any child that exits
 * while the program runs, so a sampler may already be gone. Accepts NULL. */
void samplers_destroy(struct samplers *samplers);
