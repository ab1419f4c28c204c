#include "reports/document.h"

#include <stdarg.h>
#include <uthash.h>

/* Each text is kept once: long kernel names recur in every table, and reasons in every row. */
struct text_pool {
    UT_hash_handle hh;
    char text[];
};

static const char *keep(struct document *document, const char *text) {
    if (!text)
        return NULL;
    size_t length = strlen(text);
    struct text_pool *entry;
    HASH_FIND(hh, document->texts, text, length, entry);
    if (!entry) {
        entry = must(malloc(sizeof *entry + length + 1));
        memcpy(entry->text, text, length + 1);
        HASH_ADD_KEYPTR(hh, document->texts, entry->text, length, entry);
    }
    return entry->text;
}

static struct cell keep_cell(struct document *document, struct cell cell) {
    cell.text = keep(document, cell.text);
    cell.brief = keep(document, cell.brief);
    cell.number.missing = cell_is_missing(&cell) ? keep(document, cell.number.missing) : NULL;
    return cell;
}

struct cell cell_text(const char *text) {
    return (struct cell){.number.value = NAN, .text = text};
}

struct cell cell_number(double value) {
    return (struct cell){.number.value = value};
}

struct cell cell_quantity(struct quantity quantity) {
    return (struct cell){.number = quantity};
}

struct cell cell_missing(const char *reason) {
    return (struct cell){.number = {.value = NAN, .missing = reason}};
}

struct cell cell_name(const char *brief, const char *full) {
    return (struct cell){.number.value = NAN, .text = full, .brief = brief};
}

struct cell cell_with_tone(struct cell cell, enum tone tone) {
    cell.tone = tone;
    return cell;
}

struct cell cell_with_unit(struct cell cell, enum unit unit) {
    cell.has_unit = true;
    cell.unit = unit;
    return cell;
}

bool cell_is_missing(const struct cell *cell) {
    return !cell->text && !isfinite(cell->number.value);
}

enum unit cell_unit(const struct cell *cell, const struct column *column) {
    return cell->has_unit ? cell->unit : column->unit;
}

struct document *document_create(const char *title) {
    struct document *document = NEW(struct document, 1);
    document->title = keep(document, title);
    return document;
}

static void section_destroy(struct section *section) {
    VEC_FOREACH (block, &section->blocks) {
        if (block->kind == BLOCK_TABLE) {
            VEC_FREE(&block->table->cells);
            free(block->table);
        }
    }
    VEC_FREE(&section->blocks);
    free(section);
}

void document_destroy(struct document *document) {
    if (!document)
        return;
    VEC_FOREACH (section, &document->sections)
        section_destroy(*section);
    VEC_FREE(&document->sections);
    struct text_pool *entry = document->texts;
    HASH_CLEAR(hh, document->texts);
    while (entry) {
        struct text_pool *next = entry->hh.next;
        free(entry);
        entry = next;
    }
    free(document);
}

struct section *document_add_section(struct document *document, const char *key,
                                     const char *title) {
    struct section *section = NEW(struct section, 1);
    *section = (struct section){.key = key, .title = keep(document, title), .document = document};
    return *VEC_ADD(&document->sections) = section;
}

void section_add_fact(struct section *section, const char *key, const char *title, enum unit unit,
                      struct cell cell) {
    struct column column = {key, keep(section->document, title), unit, title ? 0 : COLUMN_DETAIL};
    *VEC_ADD(&section->blocks) =
        (struct block){BLOCK_FACT, .fact = {column, keep_cell(section->document, cell)}};
}

void section_add_note(struct section *section, enum tone tone, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_format_list(format, arguments);
    va_end(arguments);
    *VEC_ADD(&section->blocks) =
        (struct block){BLOCK_NOTE, .note = {keep(section->document, text), tone}};
}

struct table *section_add_table(struct section *section, const char *key, const char *title,
                                const struct column *columns, size_t column_count) {
    struct table *table = must(malloc(sizeof *table + column_count * sizeof *columns));
    *table = (struct table){.key = key,
                            .title = keep(section->document, title),
                            .column_count = column_count,
                            .document = section->document};
    memcpy(table->columns, columns, column_count * sizeof *columns);
    *VEC_ADD(&section->blocks) = (struct block){BLOCK_TABLE, .table = table};
    return table;
}

void table_add_cells(struct table *table, const struct cell *cells, size_t count) {
    bool is_limited = table->document->for_people && table->row_limit;
    for (size_t i = 0; i < count; i++) {
        if (is_limited && table->cells.count / table->column_count >= table->row_limit)
            table->unkept_cells++;
        else
            *VEC_ADD(&table->cells) = keep_cell(table->document, cells[i]);
    }
}

size_t table_next_column(const struct table *table) {
    return (table->cells.count + table->unkept_cells) % table->column_count;
}

size_t table_row_count(const struct table *table) {
    return (table->cells.count + table->unkept_cells) / table->column_count;
}

const struct cell *table_row(const struct table *table, size_t row) {
    return &table->cells.items[row * table->column_count];
}
