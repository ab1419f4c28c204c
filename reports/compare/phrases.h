/* The words in which diffs and gates speak of a change. */
#pragma once

#include "analyzer/compare/comparison.h"
#include "reports/document.h"

/* "+5.1%" or, with an interval, "+5.1% (+3.2% to +7.0%)". Empty if there is no ratio. */
struct label ratio_phrase(struct ratio ratio);

/* "4.00 → 8.00", with as many digits as it takes to tell the two apart. */
struct label values_phrase(const struct change *change);
/* One value, likewise told apart from `other`. */
struct label value_phrase(enum measure measure, double value, double other);

/* "load_sectors_per_request 4.00 → 8.00" */
void put_change(FILE *out, const struct change *change);

struct label launch_phrase(const struct profile_shape *shape);

enum tone trend_tone(enum trend trend);
