/* Absolute limits. The worst run must be within them, and a time's mean. */
#pragma once

#include "analyzer/compare/comparison.h"
#include "analyzer/gate/rules.h"

/* The trend is TREND_WORSE past the limit and TREND_SAME within it. `before` may be NULL. */
struct change subject_limit(const struct subject *before, const struct subject *after,
                            const struct rule *rule);
/* Holds every shape and every measurement of the new kernel to the limit. */
struct change kernel_limit(const struct kernel_pair *pair, const struct rule *rule);
