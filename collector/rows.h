/* Inserts many rows into one table, several times faster than a statement for each. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>
#include <string.h>

#include "common/vec.h"
#include "db/query.h"

/* A cell is 64 bits, read by its column's declared type: INTEGER, REAL or TEXT. */
#define CELL_NULL DB_NULL

enum { MAX_COLUMNS = 32 };

static inline int64_t cell_real(double value) {
    int64_t cell;
    value += 0.0; /* Negative zero has the bits of CELL_NULL. */
    memcpy(&cell, &value, sizeof cell);
    return cell;
}

/* The text is not copied: it must last until the rows are flushed. */
static inline int64_t cell_text(const char *text) {
    return text ? (int64_t)(intptr_t)text : CELL_NULL;
}

static inline int64_t cell_nonzero(int64_t value) {
    return value ?: CELL_NULL;
}

/* The writers of one database. After the first failure they drop their rows. */
struct row_sink {
    sqlite3 *db;
    struct error *failure;
    VEC(struct rows *) writers;
};

/* Takes ownership of `error`, which may be NULL. */
void row_sink_check(struct row_sink *sink, struct error *error);
void row_sink_flush(struct row_sink *sink);
/* Frees the writers, without flushing them. */
void row_sink_release(struct row_sink *sink);

/* `columns` is a list with commas, such as "id, start_ns". `on_conflict` may be NULL, or is what
 * follows ON CONFLICT, such as "DO NOTHING". The sink owns the writer. */
struct rows *rows_create(struct row_sink *sink, const char *table, const char *columns,
                         const char *on_conflict);
/* SQLITE_INTEGER, SQLITE_FLOAT or SQLITE_TEXT. */
int rows_type(const struct rows *rows, size_t column);

/* Takes one cell for each column. */
void rows_add(struct rows *rows, const int64_t *cells, size_t count);
#define ROWS_ADD(rows, ...)                   \
    do {                                      \
        const int64_t row[] = {__VA_ARGS__};  \
        rows_add((rows), row, COUNT_OF(row)); \
    } while (0)

void rows_flush(struct rows *rows);
