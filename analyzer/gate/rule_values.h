/* Numbers with units, as people type them in a rules file. */
#pragma once

#include "analyzer/compare/measures.h"

/* "2 GiB", "150us", "80%" or "1200", in the measure's own unit. */
struct error *rule_parse_limit(const char *text, enum measure measure, double *limit);

/* "5%" of the baseline's value, or an amount, or one of each joined by "or". An amount of a
 * percentage is in "points". */
struct error *rule_parse_tolerance(const char *text, enum measure measure,
                                   struct tolerance *tolerance);
