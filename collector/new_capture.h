/* A capture file from its creation until it is safely in place. */
#pragma once

#include "db/open.h"

/* Makes an empty capture at `path`, which must not exist, and begins a transaction. The file has
 * no journal: after any failure it is of no use. */
struct error *new_capture_create(const char *path, sqlite3 **out);
/* Ends the transaction, and starts the file on its way to the disk. */
struct error *new_capture_commit(sqlite3 *db);
/* Waits until the closed file is on the disk, then renames it. Removes any journal that an earlier
 * database left at `destination`. */
struct error *new_capture_place(const char *path, const char *destination, bool replace);
