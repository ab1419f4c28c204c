#include "reports/escape.h"
#include "reports/formats.h"

static void put_value(FILE *out, const struct cell *cell) {
    if (cell->text)
        csv_put_text(out, cell->text);
    else if (!cell_is_missing(cell))
        number_put(out, cell->number.value);
}

static bool has_error(const struct cell *cell) {
    return cell->number.method == METHOD_SAMPLED && !cell_is_missing(cell);
}

static void put_error(FILE *out, const struct cell *cell) {
    fputc(',', out);
    if (has_error(cell) && isfinite(cell->number.error))
        number_put(out, cell->number.error);
}

/* Each reason for the row's missing values, once. The document keeps equal texts in one place. */
static void put_reasons(FILE *out, const struct cell *cells, size_t count) {
    AUTO_FREE char *reasons = text_copy("");
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (cells[first].number.missing != cells[i].number.missing)
            first++;
        if (first < i || !cells[i].number.missing)
            continue;
        AUTO_FREE char *before = reasons;
        reasons = text_format("%s%s%s", before, *before ? "; " : "", cells[i].number.missing);
    }
    fputc(',', out);
    csv_put_text(out, reasons);
}

void table_write_csv(const struct table *table, FILE *out) {
    size_t columns = table->column_count;
    AUTO_FREE bool *sampled = NEW(bool, columns);
    for (size_t i = 0; i < table->cells.count; i++)
        sampled[i % columns] |= has_error(&table->cells.items[i]);

    for (size_t i = 0; i < columns; i++)
        fprintf(out, "%s,", table->columns[i].key);
    fputs("missing", out);
    for (size_t i = 0; i < columns; i++)
        if (sampled[i])
            fprintf(out, ",%s_error", table->columns[i].key);
    fputc('\n', out);

    for (size_t row = 0; row < table_row_count(table); row++) {
        const struct cell *cells = table_row(table, row);
        for (size_t i = 0; i < columns; i++) {
            fputs(i ? "," : "", out);
            put_value(out, &cells[i]);
        }
        put_reasons(out, cells, columns);
        for (size_t i = 0; i < columns; i++)
            if (sampled[i])
                put_error(out, &cells[i]);
        fputc('\n', out);
    }
}

static void start_table(FILE *out, const struct section *section, const char *key, bool *started) {
    fprintf(out, "%s%s.%s\n", *started ? "\n" : "", section->key, key);
    *started = true;
}

static void write_section(FILE *out, const struct section *section, bool *started) {
    int facts = 0, notes = 0;
    VEC_FOREACH (block, &section->blocks) {
        if (block->kind != BLOCK_FACT)
            continue;
        if (!facts++) {
            start_table(out, section, "facts", started);
            fputs("key,value,missing\n", out);
        }
        fprintf(out, "%s,", block->fact.column.key);
        put_value(out, &block->fact.cell);
        put_reasons(out, &block->fact.cell, 1);
        fputc('\n', out);
    }
    VEC_FOREACH (block, &section->blocks) {
        if (block->kind != BLOCK_TABLE)
            continue;
        start_table(out, section, block->table->key, started);
        table_write_csv(block->table, out);
    }
    VEC_FOREACH (block, &section->blocks) {
        if (block->kind != BLOCK_NOTE)
            continue;
        if (!notes++) {
            start_table(out, section, "notes", started);
            fputs("note\n", out);
        }
        csv_put_text(out, block->note.text);
        fputc('\n', out);
    }
}

void document_write_csv(const struct document *document, FILE *out) {
    bool started = false;
    VEC_FOREACH (section, &document->sections)
        write_section(out, *section, &started);
}
