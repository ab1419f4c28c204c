/* A check in words. The caller frees each. */
#pragma once

#include "analyzer/gate/gate.h"

/* "run", "kernel saxpy" or "range forward". */
char *check_subject(const struct check *check);

/* "time.tolerance" */
char *check_rule(const struct check *check);

/* Both values, the rule that they broke, the kernel, the site, and what explains it. For an
 * unjudged check, the reason. */
char *check_message(const struct check *check);
