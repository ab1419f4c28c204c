#include "db/query.h"

#include <string.h>

#include "common/alloc.h"

struct error *db_error(sqlite3 *db) {
    const char *path = sqlite3_db_filename(db, "main");
    const char *detail = sqlite3_errmsg(db);
    if (!path || !*path)
        path = "the database";
    int code = sqlite3_errcode(db);
    /* "disk I/O error" alone would hide a quota or a limit on the size of files. */
    if (code == SQLITE_IOERR && sqlite3_system_errno(db))
        return error_create(ERROR_OTHER, "%s: %s: %s", path, detail,
                            strerror(sqlite3_system_errno(db)));
    if (sqlite3_db_readonly(db, "main") != 1 || code == SQLITE_IOERR || code == SQLITE_FULL)
        return error_create(ERROR_OTHER, "%s: %s", path, detail);
    /* SQLite writes beside a file to roll back its journal, or to read it in WAL mode. */
    if (code == SQLITE_READONLY || code == SQLITE_CANTOPEN)
        return error_create(ERROR_INPUT,
                            "%s was left with a journal by another program: run `PRAGMA "
                            "journal_mode = DELETE` on it in sqlite3",
                            path);
    if (code == SQLITE_BUSY)
        return error_create(ERROR_INPUT, "%s is being written: wait for its run to end", path);
    if (code == SQLITE_INTERRUPT || code == SQLITE_NOMEM)
        detail = "it takes more work or memory to read than a capture of its size can need";
    return error_create(ERROR_INPUT, "%s is damaged: %s", path, detail);
}

static void check(struct query *query, int status) {
    if (status != SQLITE_OK && !query->error)
        query->error = db_error(sqlite3_db_handle(query->statement));
}

static int bind(sqlite3_stmt *statement, int position, const struct db_value *value) {
    if (value->type == SQLITE_TEXT)
        return sqlite3_bind_text(statement, position, value->text, -1, SQLITE_TRANSIENT);
    if (value->type == SQLITE_FLOAT)
        return sqlite3_bind_double(statement, position, value->real);
    if (value->integer == DB_NULL)
        return sqlite3_bind_null(statement, position);
    return sqlite3_bind_int64(statement, position, value->integer);
}

struct query query_prepare(sqlite3 *db, const char *sql, const struct db_value *values) {
    struct query query = {0};
    if (sqlite3_prepare_v2(db, sql, -1, &query.statement, NULL) != SQLITE_OK)
        query.error = db_error(db);
    query_restart(&query, values);
    return query;
}

void query_release(struct query *query) {
    sqlite3_finalize(query->statement);
    error_destroy(query->error);
    *query = (struct query){0};
}

void query_restart(struct query *query, const struct db_value *values) {
    if (query->error || !query->statement)
        return;
    sqlite3_reset(query->statement);
    for (int i = 0; values[i].type; i++)
        check(query, bind(query->statement, i + 1, &values[i]));
}

bool query_next(struct query *query) {
    if (query->error || !query->statement)
        return false;
    int status = sqlite3_step(query->statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        check(query, status);
    return status == SQLITE_ROW;
}

struct error *query_finish(struct query *query) {
    sqlite3_reset(query->statement);
    return TAKE(query->error);
}

bool query_is_null(const struct query *query, int column) {
    return sqlite3_column_type(query->statement, column) == SQLITE_NULL;
}

int64_t query_int(const struct query *query, int column) {
    return sqlite3_column_int64(query->statement, column);
}

int64_t query_int_or(const struct query *query, int column, int64_t fallback) {
    sqlite3_value *value = sqlite3_column_value(query->statement, column);
    return sqlite3_value_type(value) == SQLITE_NULL ? fallback : sqlite3_value_int64(value);
}

double query_real(const struct query *query, int column) {
    sqlite3_value *value = sqlite3_column_value(query->statement, column);
    return sqlite3_value_type(value) == SQLITE_NULL ? NAN : sqlite3_value_double(value);
}

const char *query_text(const struct query *query, int column) {
    return (const char *)sqlite3_column_text(query->statement, column);
}

const char *query_text_or(const struct query *query, int column, const char *fallback) {
    return query_text(query, column) ?: fallback;
}

char *query_copy(const struct query *query, int column) {
    return text_copy(query_text(query, column));
}

int query_word(const struct query *query, int column, const char *const *words, int count) {
    const char *text = query_text(query, column);
    for (int i = 0; i < count; i++)
        if (text && words[i] ? strcmp(text, words[i]) == 0 : text == words[i])
            return i;
    return -1;
}

struct error *db_execute(sqlite3 *db, const char *sql) {
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK ? NULL : db_error(db);
}

struct error *db_run(sqlite3 *db, const char *sql, const struct db_value *values) {
    CLEANUP(query_release) struct query query = query_prepare(db, sql, values);
    query_next(&query);
    return query_finish(&query);
}

struct error *db_read_int(sqlite3 *db, const char *sql, int64_t *out) {
    QUERY(row, db, sql);
    *out = query_next(&row) ? query_int(&row, 0) : 0;
    return query_finish(&row);
}

struct error *db_read_real(sqlite3 *db, const char *sql, double *out) {
    QUERY(row, db, sql);
    *out = query_next(&row) ? query_real(&row, 0) : NAN;
    return query_finish(&row);
}
