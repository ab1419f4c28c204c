#include <sys/param.h>

#include "reports/display.h"
#include "reports/escape.h"
#include "reports/formats.h"
#include "reports/text_table.h"

enum { MAX_RULE_WIDTH = 120 };

static void write_paragraph(const struct terminal *terminal, enum style style, int indent,
                            const char *text) {
    AUTO_FREE char *printable = text_printable(text);
    fprintf(terminal->out, "%*s", indent, "");
    terminal_wrap(terminal, style, indent, indent, printable);
}

static void write_section_title(const struct terminal *terminal, const char *title) {
    AUTO_FREE char *printable = text_printable(title);
    terminal_put(terminal, STYLE_BOLD, printable);
    fputc(' ', terminal->out);
    terminal_repeat(terminal, STYLE_DIM, "─",
                    MIN(terminal->width, MAX_RULE_WIDTH) - text_columns(printable, SIZE_MAX) - 1);
    fputc('\n', terminal->out);
}

static int fact_title_width(const struct section *section) {
    int width = 0;
    VEC_FOREACH (block, &section->blocks)
        if (block->kind == BLOCK_FACT && display_has_block(block))
            width = MAX(width, text_columns(block->fact.column.title, SIZE_MAX));
    return width;
}

static void write_fact(const struct terminal *terminal, const struct fact *fact, int title_width) {
    AUTO_FREE char *title = text_printable(fact->column.title);
    AUTO_FREE char *text = display_cell(&fact->cell, &fact->column, NULL);
    fprintf(terminal->out, "%*s", TEXT_INDENT, "");
    terminal_put(terminal, STYLE_DIM, title);
    fprintf(terminal->out, "%*s", title_width + TEXT_GAP - text_columns(title, SIZE_MAX), "");
    int column = TEXT_INDENT + title_width + TEXT_GAP;
    terminal_wrap(terminal, tone_style(fact->cell.tone), column, column, text);
}

static void write_section(const struct terminal *terminal, const struct section *section) {
    if (section->title)
        write_section_title(terminal, section->title);
    int title_width = fact_title_width(section);
    const struct block *before = NULL;
    VEC_FOREACH (block, &section->blocks) {
        if (!display_has_block(block))
            continue;
        if (before && (block->kind != before->kind || block->kind == BLOCK_TABLE))
            fputc('\n', terminal->out);
        before = block;
        if (block->kind == BLOCK_FACT) {
            write_fact(terminal, &block->fact, title_width);
        } else if (block->kind == BLOCK_NOTE) {
            write_paragraph(terminal, tone_style(block->note.tone),
                            section->title ? TEXT_INDENT : 0, block->note.text);
        } else {
            if (block->table->title)
                write_paragraph(terminal, STYLE_BOLD, TEXT_INDENT, block->table->title);
            text_write_table(terminal, block->table);
        }
    }
}

void document_write_text(const struct document *document, FILE *out) {
    struct terminal terminal = terminal_of(out);
    bool started = document->title != NULL;
    if (document->title)
        write_paragraph(&terminal, STYLE_BOLD, 0, document->title);
    VEC_FOREACH (section, &document->sections) {
        if (!display_has_section(*section))
            continue;
        fputs(started ? "\n" : "", out);
        started = true;
        write_section(&terminal, *section);
    }
}
