#include "reports/display.h"
#include "reports/escape.h"
#include "reports/formats.h"

/* Text in backquotes becomes code, in which nothing is markup but a table's bar. */
static void put_prose(FILE *out, const char *text, bool in_table) {
    AUTO_FREE char *printable = text_printable(text);
    char *rest = printable;
    for (char *open, *close; (open = strchr(rest, '`')) && (close = strchr(open + 1, '`'));) {
        *open++ = *close = '\0';
        markdown_put_text(out, rest);
        bool can_be_code = *open && close[1] != '`' && !(in_table && strchr(open, '|'));
        can_be_code ? (void)fprintf(out, "`%s`", open) : markdown_put_text(out, open);
        rest = close + 1;
    }
    markdown_put_text(out, rest);
}

static void put_cell(FILE *out, const struct cell *cell, const struct column *column,
                     struct footnotes *footnotes) {
    AUTO_FREE char *text = display_cell(cell, column, footnotes);
    const char *emphasis = cell->tone == TONE_BAD && *text ? "**" : "";
    fputs(emphasis, out);
    column->flags &COLUMN_PROSE ? put_prose(out, text, true) : markdown_put_text(out, text);
    fputs(emphasis, out);
}

static void write_heading(FILE *out, const char *marks, const char *title) {
    if (!title)
        return;
    fprintf(out, "%s ", marks);
    markdown_put_text(out, title);
    fputs("\n\n", out);
}

static void write_table(FILE *out, const struct table *table) {
    write_heading(out, "###", table->title);
    VEC(size_t) shown = {0};
    for (size_t i = 0; i < table->column_count; i++)
        if (display_has_column(table, i))
            *VEC_ADD(&shown) = i;

    VEC_FOREACH (i, &shown) {
        fputs("| ", out);
        markdown_put_text(out, table->columns[*i].title ?: "");
        fputc(' ', out);
    }
    fputs("|\n", out);
    VEC_FOREACH (i, &shown)
        fputs(table->columns[*i].unit == UNIT_TEXT ? "|---" : "|--:", out);
    fputs("|\n", out);
    struct footnotes footnotes = {0};
    for (size_t row = 0; row < display_row_count(table); row++) {
        VEC_FOREACH (i, &shown) {
            fputs("| ", out);
            put_cell(out, &table_row(table, row)[*i], &table->columns[*i], &footnotes);
            fputc(' ', out);
        }
        fputs("|\n", out);
    }
    VEC_FREE(&shown);

    AUTO_FREE char *footer = display_footer(table, &footnotes);
    fputc('\n', out);
    markdown_put_text(out, footer);
    fputs(*footer ? "\n\n" : "", out);
}

static void write_section(FILE *out, const struct section *section) {
    write_heading(out, "##", section->title);
    bool in_list = false;
    VEC_FOREACH (block, &section->blocks) {
        if (!display_has_block(block))
            continue;
        fputs(in_list && block->kind != BLOCK_FACT ? "\n" : "", out);
        in_list = block->kind == BLOCK_FACT;
        if (block->kind == BLOCK_FACT) {
            fputs("- ", out);
            markdown_put_text(out, block->fact.column.title);
            fputs(": ", out);
            put_cell(out, &block->fact.cell, &block->fact.column, NULL);
            fputc('\n', out);
        } else if (block->kind == BLOCK_NOTE) {
            fputs(block->note.tone >= TONE_WARNING ? "> " : "", out);
            put_prose(out, block->note.text, false);
            fputs("\n\n", out);
        } else {
            write_table(out, block->table);
        }
    }
    fputs(in_list ? "\n" : "", out);
}

void document_write_markdown(const struct document *document, FILE *out) {
    write_heading(out, "#", document->title);
    VEC_FOREACH (section, &document->sections)
        if (display_has_section(*section))
            write_section(out, *section);
}
