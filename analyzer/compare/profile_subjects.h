#pragma once

#include "analyzer/compare/profile.h"
#include "analyzer/unified.h"

/* Adds a capture's ranges, its call sites, and the totals of the run that those sites add up to.
 * The profile must have its kernels already. */
struct error *profile_add_subjects(sqlite3 *db, const struct unified *unified,
                                   struct profile *profile);
