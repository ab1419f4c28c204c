#pragma once

#include "analyzer/kernels.h"

/* The part of `kernel_set_load` that gives loaded shapes their measurements. */
struct error *measurements_load(sqlite3 *db, struct kernel_set *set);
