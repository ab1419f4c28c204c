/* Names the prefetch or advice call that fits a managed allocation's traffic. */
#pragma once

#include "analyzer/unified.h"

/* One sentence that the caller frees, or NULL if nothing moved on demand. */
char *unified_advice(const struct unified_allocation *allocation);
