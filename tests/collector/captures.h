/* Makes captures of scripted spools, and checks them with SQL. */
#pragma once

#include "collector/collector.h"
#include "tests/collector/script.h"
#include "tests/support/capture.h"

/* A new, empty directory. It is not to be freed. */
const char *new_directory(void);
/* A new directory with the spool that spoolgen writes for these settings. */
const char *generate(const char *settings);
/* The path of the only spool in a directory. The caller frees it. */
char *spool_path(const char *directory);

/* With a NULL path, the capture is in memory. */
sqlite3 *capture_of(const char *directory, const char *path);

/* Rows as the sqlite3 shell prints them, but with a space between rows. */
char *rows_text(sqlite3 *db, const char *sql);

#define assert_rows(db, sql, expected)                \
    do {                                              \
        AUTO_FREE char *found = rows_text((db), sql); \
        assert_string_equal(found, expected);         \
    } while (0)

#define FACT(key) "SELECT value FROM capture WHERE key = '" key "'"
