/* What graphs allocate and free. The driver makes no call when such a node runs, so a graph's nodes
 * are read when it is instantiated, and recorded at each of its launches. Thread-safe. */
#pragma once

#include "inject/api.h"

void graph_memory_instantiated(const struct call *call);
void graph_memory_updated(const struct call *call);
void graph_memory_launched(const struct call *call);
void graph_memory_destroying(const struct call *call);

/* Whether any executable graph allocates or frees. */
bool graph_memory_is_used(void);
