/* What could wait on a kernel, or feed it, while it is replayed. */
#pragma once

#include "inject/api.h"

void hazards_stream_created(const struct call *call);
void hazards_thread_stream_used(void);
/* From now on, another process, device or API may share memory with this one. */
void hazards_shared(const struct call *call);
void hazards_access_set(const struct call *call);

void hazards_module_loaded(const void *cubin, size_t size);

/* Whether the kernel's code can wait for other work, even work whose stream does not exist yet.
 * Such a launch must never block. It is known once the kernel's module is loaded. */
bool hazards_polls(const struct launch *launch);

/* Whether nothing can run beside the launch, and no memory is live that anything but the device
 * can reach. It must not print or poll, either. Only then may it be replayed. */
bool hazards_none(const struct launch *launch, bool has_finished_before);
