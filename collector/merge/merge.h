/* Joins captures: the ranks of a job, or runs of one program in different modes. */
#pragma once

#include "db/query.h"

/* Fills `db`, an empty capture inside a transaction, with all but the derived tables. */
struct error *merge_captures(char *const *paths, size_t count, sqlite3 *db);
