#pragma once

#include "analyzer/compare/comparison.h"
#include "reports/document.h"

/* Lays out a comparison in the sections "summary", "run", "kernels" and "ranges". People see at
 * most `row_limit` rows of a table. The caller destroys it. */
struct document *diff_document(const struct comparison *comparison, size_t row_limit);
