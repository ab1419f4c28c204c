/* --kernel and --range. */
#pragma once

#include <stdbool.h>

/* Call once. An expression that does not compile chooses nothing, and a notice says so. */
void selection_start(void);

bool selection_has_kernel(const char *mangled_name);
bool selection_has_range(bool in_chosen_range);
