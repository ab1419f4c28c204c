#pragma once

#include "analyzer/compare/profile.h"

/* Writes the profile as a baseline: JSON in a fixed order, with one value to a line. Refuses one
 * that is too large to be read again. */
struct error *baseline_write(const struct profile *profile, FILE *out);
