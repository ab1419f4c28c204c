/* Connections. Each belongs to one thread at a time. */
#pragma once

#include "db/query.h"

/* What collector/schema/10-core.sql stamps on a capture. */
#define CAPTURE_APPLICATION_ID 1735423334
#define CAPTURE_FORMAT 1

/* Opens a capture to read, as untrusted input. A missing, empty, truncated, foreign or newer file
 * is refused in one line.
 *
 * No SQL that the file holds is run: its views are turned off, so read tables. All statements
 * together get an amount of work in proportion to the file's size. Any value may still be NULL,
 * negative, huge or of another type, and any id may point nowhere or, in a tree, in a circle. */
struct error *db_open_capture(const char *path, sqlite3 **out);

/* Readies an open capture for SQL that the user wrote. It gets the views of `schema`, our own, in
 * place of the file's, and no limit on work. */
struct error *db_admit_user_sql(sqlite3 *db, const char *schema);

bool db_is_database(const char *path);

/* Opens a database of our own making to write, creating it if need be. */
struct error *db_open_writable(const char *path, sqlite3 **out);

void db_close(sqlite3 *db);
DEFINE_CLEANUP(sqlite3 *, db_close)
#define AUTO_CLOSE_DB CLEANUP(db_close_at)
