#pragma once

#include "db/query.h"

/* The derive step that fills what `kernel_metrics` shows of the measurements. */
struct error *metrics_derive(sqlite3 *db);
