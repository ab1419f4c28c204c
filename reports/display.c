#include "reports/display.h"

#include <sys/param.h>

#include "reports/escape.h"

static const char *const marks[] = {"¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};

static const char *footnote_mark(struct footnotes *footnotes, const char *reason) {
    int index = 0;
    while (index < footnotes->count && strcmp(footnotes->reasons[index], reason) != 0)
        index++;
    if (index == COUNT_OF(marks))
        return "";
    footnotes->reasons[index] = reason;
    footnotes->count = MAX(footnotes->count, index + 1);
    return marks[index];
}

static char *display_missing(const char *reason, struct footnotes *footnotes) {
    if (!reason)
        return text_copy("-");
    if (footnotes)
        return text_format("-%s", footnote_mark(footnotes, reason));
    AUTO_FREE char *printable = text_printable(reason);
    return text_format("- (%s)", printable);
}

char *display_cell(const struct cell *cell, const struct column *column,
                   struct footnotes *footnotes) {
    if (cell->brief || cell->text)
        return text_printable(cell->brief ?: cell->text);
    struct quantity number = cell->number;
    if (cell_is_missing(cell))
        return display_missing(number.missing, footnotes);
    const char *sign = column->flags & COLUMN_SIGNED && number.value > 0 ? "+" : "";
    struct label label = unit_format(cell_unit(cell, column), number.value);
    if (number.method != METHOD_SAMPLED)
        return text_format("%s%s", sign, label.text);
    if (footnotes)
        footnotes->has_sampled = true;
    double error_pct = ceil(percent(number.error, fabs(number.value)));
    if (!(error_pct > 0))
        return text_format("~%s%s", sign, label.text);
    if (cell_unit(cell, column) == UNIT_PERCENT)
        return text_format("~%s%s ±%.0f", sign, label.text, ceil(number.error));
    return text_format("~%s%s ±%.0f%%", sign, label.text, error_pct);
}

size_t display_row_count(const struct table *table) {
    size_t rows = table_row_count(table);
    return table->row_limit == TABLE_DETAIL ? 0 : MIN(rows, table->row_limit ?: rows);
}

bool display_has_column(const struct table *table, size_t column) {
    if (table->columns[column].flags & COLUMN_DETAIL)
        return false;
    for (size_t row = 0, rows = display_row_count(table); row < rows; row++) {
        const struct cell *cell = &table_row(table, row)[column];
        if (!cell_is_missing(cell) || cell->number.missing)
            return true;
    }
    return false;
}

char *display_footer(const struct table *table, const struct footnotes *footnotes) {
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));
    size_t left_out = table_row_count(table) - display_row_count(table);
    if (left_out)
        fprintf(out, "… and %s more.  ", FORMATTED(UNIT_COUNT, left_out));
    for (int i = 0; i < footnotes->count; i++)
        fprintf(out, "%s %s.  ", marks[i], footnotes->reasons[i]);
    if (footnotes->has_sampled)
        fputs("~ sampled, with its error.  ", out);
    fclose(out);
    if (size)
        text[size - 2] = '\0';
    return text_printable(must(text));
}

bool display_has_block(const struct block *block) {
    if (block->kind == BLOCK_TABLE)
        return display_row_count(block->table) > 0;
    return block->kind == BLOCK_NOTE || !(block->fact.column.flags & COLUMN_DETAIL);
}

bool display_has_section(const struct section *section) {
    VEC_FOREACH (block, &section->blocks)
        if (display_has_block(block))
            return true;
    return false;
}
