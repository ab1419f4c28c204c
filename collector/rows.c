/* A batch of rows is shown to SQLite as a virtual table, and one INSERT ... SELECT copies it. That
 * saves the locking and copying that binding each value costs. */
#include "collector/rows.h"

#include <assert.h>
#include <stdbool.h>

#include "common/alloc.h"

enum { BATCH_ROWS = 256 };

struct rows {
    struct row_sink *sink;
    char *module_name;
    sqlite3_stmt *insert;
    size_t width, count;
    int types[MAX_COLUMNS];
    int64_t *cells;
};

struct batch_table {
    sqlite3_vtab base;
    const struct rows *rows;
};

struct batch_cursor {
    sqlite3_vtab_cursor base;
    const struct rows *rows;
    const int64_t *row, *end;
};

static int batch_connect(sqlite3 *db, void *context, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **message) {
    (void)argc, (void)argv, (void)message;
    const struct rows *rows = context;
    sqlite3_str *text = sqlite3_str_new(db);
    for (size_t i = 0; i < rows->width; i++)
        sqlite3_str_appendf(text, "%sc%d", i ? "," : "CREATE TABLE x(", (int)i);
    sqlite3_str_appendall(text, ")");
    char *declaration = must(sqlite3_str_finish(text));
    int status = sqlite3_declare_vtab(db, declaration);
    sqlite3_free(declaration);
    if (status == SQLITE_OK) {
        struct batch_table *table = NEW(struct batch_table, 1);
        table->rows = rows;
        *out = &table->base;
    }
    return status;
}

static int batch_disconnect(sqlite3_vtab *table) {
    free(table);
    return SQLITE_OK;
}

static int batch_best_index(sqlite3_vtab *table, sqlite3_index_info *index) {
    (void)table, (void)index;
    return SQLITE_OK;
}

static int batch_open(sqlite3_vtab *table, sqlite3_vtab_cursor **out) {
    struct batch_cursor *cursor = NEW(struct batch_cursor, 1);
    cursor->rows = ((struct batch_table *)table)->rows;
    *out = &cursor->base;
    return SQLITE_OK;
}

static int batch_close(sqlite3_vtab_cursor *cursor) {
    free(cursor);
    return SQLITE_OK;
}

static int batch_filter(sqlite3_vtab_cursor *base, int index, const char *index_name, int argc,
                        sqlite3_value **argv) {
    (void)index, (void)index_name, (void)argc, (void)argv;
    struct batch_cursor *cursor = (struct batch_cursor *)base;
    cursor->row = cursor->rows->cells;
    cursor->end = cursor->row + cursor->rows->count * cursor->rows->width;
    return SQLITE_OK;
}

static int batch_next(sqlite3_vtab_cursor *base) {
    struct batch_cursor *cursor = (struct batch_cursor *)base;
    cursor->row += cursor->rows->width;
    return SQLITE_OK;
}

static int batch_eof(sqlite3_vtab_cursor *base) {
    const struct batch_cursor *cursor = (struct batch_cursor *)base;
    return cursor->row == cursor->end;
}

static int batch_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    const struct batch_cursor *cursor = (struct batch_cursor *)base;
    int64_t cell = cursor->row[column];
    int type = cursor->rows->types[column];
    if (cell == CELL_NULL) {
        sqlite3_result_null(context);
    } else if (type == SQLITE_INTEGER) {
        sqlite3_result_int64(context, cell);
    } else if (type == SQLITE_TEXT) {
        sqlite3_result_text(context, (const char *)(intptr_t)cell, -1, SQLITE_STATIC);
    } else {
        double real;
        memcpy(&real, &cell, sizeof real);
        sqlite3_result_double(context, real);
    }
    return SQLITE_OK;
}

static int batch_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
    const struct batch_cursor *cursor = (struct batch_cursor *)base;
    *rowid = cursor->row - cursor->rows->cells;
    return SQLITE_OK;
}

static const sqlite3_module batch_module = {
    .xConnect = batch_connect,
    .xBestIndex = batch_best_index,
    .xDisconnect = batch_disconnect,
    .xOpen = batch_open,
    .xClose = batch_close,
    .xFilter = batch_filter,
    .xNext = batch_next,
    .xEof = batch_eof,
    .xColumn = batch_column,
    .xRowid = batch_rowid,
};

static bool succeeded(struct rows *rows, int status) {
    if (status != SQLITE_OK)
        row_sink_check(rows->sink, db_error(rows->sink->db));
    return status == SQLITE_OK;
}

static bool read_types(struct rows *rows, const char *table, const char *columns) {
    AUTO_FREE char *sql = text_format("SELECT %s FROM %s", columns, table);
    sqlite3_stmt *select;
    if (!succeeded(rows, sqlite3_prepare_v2(rows->sink->db, sql, -1, &select, NULL)))
        return false;
    rows->width = (size_t)sqlite3_column_count(select);
    assert(rows->width <= MAX_COLUMNS);
    for (size_t i = 0; i < rows->width; i++) {
        const char *type = sqlite3_column_decltype(select, (int)i) ?: "";
        rows->types[i] = strcmp(type, "TEXT") == 0   ? SQLITE_TEXT
                         : strcmp(type, "REAL") == 0 ? SQLITE_FLOAT
                                                     : SQLITE_INTEGER;
    }
    sqlite3_finalize(select);
    return true;
}

struct rows *rows_create(struct row_sink *sink, const char *table, const char *columns,
                         const char *on_conflict) {
    struct rows *rows = NEW(struct rows, 1);
    *VEC_ADD(&sink->writers) = rows;
    rows->sink = sink;
    rows->module_name = text_format("batch_%p", (void *)rows);
    if (!read_types(rows, table, columns) ||
        !succeeded(rows, sqlite3_create_module(sink->db, rows->module_name, &batch_module, rows)))
        return rows;
    rows->cells = NEW(int64_t, BATCH_ROWS * rows->width);
    /* OR FAIL needs no journal for the statement. */
    AUTO_FREE char *sql = text_format(
        "INSERT OR FAIL INTO %s(%s) SELECT * FROM %s %s %s", table, columns, rows->module_name,
        on_conflict ? "WHERE true ON CONFLICT" : "", on_conflict ?: "");
    succeeded(rows, sqlite3_prepare_v2(sink->db, sql, -1, &rows->insert, NULL));
    return rows;
}

int rows_type(const struct rows *rows, size_t column) {
    return rows->types[column];
}

void rows_add(struct rows *rows, const int64_t *cells, size_t count) {
    if (!rows->insert)
        return;
    assert(count == rows->width);
    memcpy(rows->cells + rows->count * count, cells, count * sizeof *cells);
    if (++rows->count == BATCH_ROWS)
        rows_flush(rows);
}

void rows_flush(struct rows *rows) {
    if (rows->count && !rows->sink->failure) {
        sqlite3_step(rows->insert);
        succeeded(rows, sqlite3_reset(rows->insert));
    }
    rows->count = 0;
}

void row_sink_check(struct row_sink *sink, struct error *error) {
    if (sink->failure)
        error_destroy(error);
    else
        sink->failure = error;
}

void row_sink_flush(struct row_sink *sink) {
    VEC_FOREACH (rows, &sink->writers)
        rows_flush(*rows);
}

void row_sink_release(struct row_sink *sink) {
    for (size_t i = 0; i < sink->writers.count; i++) {
        struct rows *rows = sink->writers.items[i];
        sqlite3_finalize(rows->insert);
        sqlite3_create_module(sink->db, rows->module_name, NULL, NULL);
        free(rows->module_name);
        free(rows->cells);
        free(rows);
    }
    VEC_FREE(&sink->writers);
    error_destroy(sink->failure);
}
