/* Statements whose first failure sticks, so that a loop over rows needs one check, at its end:
 *
 *     QUERY(rows, db, "SELECT name, total_ns FROM t WHERE id > ?", DB_INT(id));
 *     while (query_next(&rows))
 *         use(query_text(&rows, 0), query_real(&rows, 1));
 *     return query_finish(&rows);
 */
#pragma once

#include <math.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

/* Stands for NULL among integers, as NAN does among reals. */
#define DB_NULL INT64_MIN

struct db_value {
    int type; /* An SQLite type. Zero ends a list. */
    union {
        int64_t integer;
        double real;
        const char *text;
    };
};

/* Parameters. DB_NULL, NAN and a null pointer are bound as NULL. Text is copied. */
#define DB_INT(value) ((struct db_value){SQLITE_INTEGER, .integer = (value)})
#define DB_REAL(value) ((struct db_value){SQLITE_FLOAT, .real = (value)})
#define DB_TEXT(value) ((struct db_value){SQLITE_TEXT, .text = (value)})
#define DB_VALUES(...) ((const struct db_value[]){__VA_ARGS__ __VA_OPT__(, ){0}})

struct query {
    sqlite3_stmt *statement;
    struct error *error;
};

/* Declares a guarded query of one statement, with its parameters if it has them yet. */
#define QUERY(name, db, sql, ...) \
    CLEANUP(query_release) struct query name = query_prepare(db, sql, DB_VALUES(__VA_ARGS__))
struct query query_prepare(sqlite3 *db, const char *sql, const struct db_value *values);
void query_release(struct query *query);

/* Moves to the next row. False at the end and after any failure. */
bool query_next(struct query *query);
/* Starts again with other parameters. */
#define QUERY_RESTART(query, ...) query_restart(query, DB_VALUES(__VA_ARGS__))
void query_restart(struct query *query, const struct db_value *values);
/* Runs a statement that returns no rows, such as an INSERT, with these parameters. */
#define QUERY_RUN(query, ...) (QUERY_RESTART(query, __VA_ARGS__), (void)query_next(query))
/* Hands over the first failure, if there was one. */
struct error *query_finish(struct query *query);

/* Columns of the current row. NULL reads as 0, `fallback`, NAN or a null pointer. */
bool query_is_null(const struct query *query, int column);
int64_t query_int(const struct query *query, int column);
int64_t query_int_or(const struct query *query, int column, int64_t fallback);
double query_real(const struct query *query, int column);
/* Holds until the next row. It may be invalid UTF-8 and hold control characters. */
const char *query_text(const struct query *query, int column);
const char *query_text_or(const struct query *query, int column, const char *fallback);
/* A copy that the caller frees. */
char *query_copy(const struct query *query, int column);
/* The index of the column's text among `words`, such as a vocabulary's, or -1. */
int query_word(const struct query *query, int column, const char *const *words, int count);

/* Runs any number of statements. */
struct error *db_execute(sqlite3 *db, const char *sql);
/* Runs one statement with parameters. */
#define DB_RUN(db, sql, ...) db_run(db, sql, DB_VALUES(__VA_ARGS__))
struct error *db_run(sqlite3 *db, const char *sql, const struct db_value *values);
/* Reads the first column of the first row: 0 or NAN if that is NULL or there is no row. */
struct error *db_read_int(sqlite3 *db, const char *sql, int64_t *out);
struct error *db_read_real(sqlite3 *db, const char *sql, double *out);

/* The connection's latest failure, as a line that names the file. */
struct error *db_error(sqlite3 *db);
