/* Finds libcupti where users have it. */
#pragma once

#include "common/error.h"

/* Opens candidates, best first, until `adopt` takes one. With a `directory`, it looks only there.
 * A copy that is already in the process is otherwise the only candidate, because two copies in one
 * process compete for the driver. */
struct error *cupti_search(const char *directory, struct error *(*adopt)(void *library));
