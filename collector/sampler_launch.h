/* The sampler processes of `gpuprof run --counters sampled`: one for each GPU in use. */
#pragma once

#include <stdint.h>

struct samplers;

/* `program` is the path of gpuprof-sampler. Both strings outlive the object. */
struct samplers *samplers_create(const char *program, const char *spool_directory,
                                 int64_t start_ns);

/* Called once for each GPU, when a process first makes a context on it. Must not wait. The caller
 * has threads and blocks most signals, so a sampler needs a mask of its own. */
void samplers_start(struct samplers *samplers, const uint8_t uuid[16]);

/* Ends the samplers and waits until their spools are whole. The caller reaps any child that exits
 * while the program runs, so a sampler may already be gone. Accepts NULL. */
void samplers_destroy(struct samplers *samplers);
