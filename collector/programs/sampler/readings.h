/* Records NVML's readings ten times a second. NVML can block for longer than the sampler's buffers
 * last, so this has a thread and a spool of its own. */
#pragma once

#include <stdint.h>

struct readings;

/* NULL if it cannot start. A failure of NVML becomes a notice. */
struct readings *readings_create(const char *directory, const uint8_t uuid[16]);
void readings_destroy(struct readings *readings);
