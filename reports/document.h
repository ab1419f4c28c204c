/* A report laid out for no format in particular: sections of facts, notes and tables.
 *
 * Keys are what scripts see in JSON and CSV, so they are stable, in lower case, and end in their
 * unit (`total_ns`). Titles are for people. Keys and the titles of columns must outlive the
 * document; all else is copied. Text may be anything that a capture holds: each writer makes it
 * safe. */
#pragma once

#include <stdint.h>

#include "analyzer/units.h"
#include "common/vec.h"

enum tone { TONE_PLAIN, TONE_GOOD, TONE_WARNING, TONE_BAD };

struct cell {
    struct quantity number; /* Its `missing` also serves text that is missing. */
    const char *text;       /* If set, the cell is text, whatever its column's unit. */
    const char *brief;      /* If set, what people see in place of the text or the number. */
    enum tone tone;
    bool has_unit;
    enum unit unit; /* If `has_unit`, in place of the column's. */
};

/* NULL and NAN make a missing cell. */
struct cell cell_text(const char *text);
struct cell cell_number(double value);
struct cell cell_quantity(struct quantity quantity);
struct cell cell_missing(const char *reason);
/* People see `brief`; JSON and CSV have `full`. */
struct cell cell_name(const char *brief, const char *full);
struct cell cell_with_tone(struct cell cell, enum tone tone);
/* For a column whose rows differ in unit. */
struct cell cell_with_unit(struct cell cell, enum unit unit);

/* "People" means the terminal and Markdown. JSON and CSV always have every column and row. */
enum column_flags {
    COLUMN_DETAIL = 1 << 0,   /* Not shown to people. */
    COLUMN_OPTIONAL = 1 << 1, /* Left out where the terminal is too narrow, rightmost first. */
    COLUMN_PROSE = 1 << 2,    /* In the terminal, wrapped under its row after its title, if any. */
    COLUMN_BAR = 1 << 3,      /* A percentage, drawn as a bar too where there is room. */
    COLUMN_SIGNED = 1 << 4,   /* A change: people see a plus sign too. */
};

struct column {
    const char *key;
    const char *title;
    enum unit unit;
    unsigned flags;
};

struct table {
    const char *key;
    const char *title;      /* May be NULL. */
    VEC(struct cell) cells; /* Row by row. */
    size_t unkept_cells;    /* Those after them, in a document for people. */
    /* People see this many rows and a count of the rest. Zero means all; TABLE_DETAIL none. */
    size_t row_limit;
    struct document *document;
    size_t column_count;
    struct column columns[];
};

#define TABLE_DETAIL SIZE_MAX

struct fact {
    struct column column;
    struct cell cell;
};

/* Neighbouring facts are drawn as one list. */
struct block {
    enum { BLOCK_FACT, BLOCK_NOTE, BLOCK_TABLE } kind;
    union {
        struct fact fact;
        struct {
            const char *text;
            enum tone tone;
        } note;
        struct table *table;
    };
};

struct section {
    const char *key;
    const char *title; /* May be NULL. */
    VEC(struct block) blocks;
    struct document *document;
};

struct document {
    const char *title; /* May be NULL. */
    VEC(struct section *) sections;
    /* Only text or Markdown will be made of it, so rows past a limit are counted and not kept. */
    bool for_people;
    struct text_pool *texts;
};

struct document *document_create(const char *title);
void document_destroy(struct document *document);
DEFINE_CLEANUP(struct document *, document_destroy)

/* A section without blocks is not written. */
struct section *document_add_section(struct document *document, const char *key, const char *title);

/* Keys of the facts and tables of one section must differ. A NULL title hides a fact from people.
 */
void section_add_fact(struct section *section, const char *key, const char *title, enum unit unit,
                      struct cell cell);
/* A paragraph. Text in `backquotes` is a command, which is never broken across lines. */
void section_add_note(struct section *section, enum tone tone, const char *format, ...)
    PRINTF_LIKE(3);

/* People are not shown a table without rows. */
#define SECTION_ADD_TABLE(section, key, title, columns) \
    section_add_table(section, key, title, columns, COUNT_OF(columns))
struct table *section_add_table(struct section *section, const char *key, const char *title,
                                const struct column *columns, size_t column_count);

/* Adds one cell for each column. */
#define TABLE_ADD_ROW(table, ...)                              \
    table_add_cells(table, (const struct cell[]){__VA_ARGS__}, \
                    COUNT_OF(((const struct cell[]){__VA_ARGS__})))
/* Adds cells in reading order. A row may be added in several calls. */
void table_add_cells(struct table *table, const struct cell *cells, size_t count);

/* The column of the next cell to be added. */
size_t table_next_column(const struct table *table);
size_t table_row_count(const struct table *table);
const struct cell *table_row(const struct table *table, size_t row);
bool cell_is_missing(const struct cell *cell);
enum unit cell_unit(const struct cell *cell, const struct column *column);
