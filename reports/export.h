/* A capture in other tools' formats. The caller checks the stream for failure afterwards. */
#pragma once

#include "analyzer/kernels.h"

/* Chrome's trace JSON. Memory does not grow with the number of events. */
struct error *export_chrome(sqlite3 *db, const struct kernel_set *kernels, FILE *out);

/* One line for each call stack and what it ran: "outer;inner;kernel NANOSECONDS". Work without
 * times has none. */
struct error *export_folded(sqlite3 *db, const struct kernel_set *kernels, FILE *out);
