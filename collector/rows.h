/* Inserts many rows into one table, several times faster than a statement for each. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>
#include <string.h>

#include "db/query.h"

/* A cell is 64 bits, read by its column's declared type: INTEGER, REAL or TEXT. */
#define CELL_NULL DB_NULL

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

struct rows;

/* `columns` is a list with commas, such as "id, start_ns". After a failure, here or later, the
 * writer drops its rows and sets `*failure` unless that is already set. */
struct rows *rows_create(sqlite3 *db, const char *table, const char *columns,
                         struct error **failure);
/* Does not flush. */
void rows_destroy(struct rows *rows);
DEFINE_CLEANUP(struct rows *, rows_destroy)

/* Takes one cell for each column. */
void rows_add(struct rows *rows, const int64_t *cells, size_t count);
#define ROWS_ADD(rows, ...)                   \
    do {                                      \
        const int64_t row[] = {__VA_ARGS__};  \
        rows_add((rows), row, COUNT_OF(row)); \
    } while (0)

void rows_flush(struct rows *rows);
