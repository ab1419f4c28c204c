#include "reports/text_table.h"

#include <sys/param.h>

#include "reports/display.h"
#include "reports/escape.h"

enum { BAR_WIDTH = 10, ROOMY_TEXT = 44, FAIR_TEXT = 30, TIGHT_TEXT = 8, PROSE_INDENT = 5 };

struct slot {
    size_t index;
    const struct column *column;
    char *heading[2]; /* Its upper line may be empty. */
    int heading_width, width;
    bool has_bar, dropped;
};

typedef VEC(struct slot) slot_list;

enum style tone_style(enum tone tone) {
    static const enum style styles[] = {[TONE_PLAIN] = STYLE_PLAIN,
                                        [TONE_GOOD] = STYLE_GOOD,
                                        [TONE_WARNING] = STYLE_WARNING,
                                        [TONE_BAD] = STYLE_BAD};
    return styles[tone];
}

static int width_of(const char *text) {
    return text_columns(text, SIZE_MAX);
}

/* A title wider than its column's cells takes two lines, as even as can be. */
static void split_heading(struct slot *slot) {
    AUTO_FREE char *title = text_printable(slot->column->title ?: "");
    const char *best = NULL;
    slot->heading_width = width_of(title);
    for (const char *space = title; (space = strchr(space, ' ')); space++) {
        int width = MAX(text_columns(title, space - title), width_of(space + 1));
        if (width_of(title) > slot->width && width < slot->heading_width) {
            slot->heading_width = width;
            best = space;
        }
    }
    slot->heading[0] = must(strndup(title, best ? best - title : 0));
    slot->heading[1] = text_copy(best ? best + 1 : title);
    slot->width = MAX(slot->width, slot->heading_width);
}

static void add_slots(const struct table *table, slot_list *slots) {
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (!display_has_column(table, i) || column->flags & COLUMN_PROSE)
            continue;
        struct slot *slot = VEC_ADD(slots);
        *slot = (struct slot){i, column, .has_bar = column->flags & COLUMN_BAR};
        for (size_t row = 0; row < display_row_count(table); row++) {
            AUTO_FREE char *text =
                display_cell(&table_row(table, row)[i], column, &(struct footnotes){0});
            slot->width = MAX(slot->width, width_of(text));
        }
        split_heading(slot);
    }
}

static int text_width(const struct slot *slot, int cap) {
    if (slot->column->unit != UNIT_TEXT)
        return slot->width;
    return MIN(slot->width, MAX(cap, slot->heading_width));
}

/* The table's width if no text is wider than `cap`. */
static int total_width(const slot_list *slots, int cap) {
    int total = TEXT_INDENT - TEXT_GAP;
    VEC_FOREACH (slot, slots)
        if (!slot->dropped)
            total += TEXT_GAP + text_width(slot, cap) + (slot->has_bar ? BAR_WIDTH + 1 : 0);
    return total;
}

static void fit(slot_list *slots, int width) {
    for (size_t i = slots->count; i-- > 0 && total_width(slots, ROOMY_TEXT) > width;)
        slots->items[i].has_bar = false;
    for (size_t i = slots->count; i-- > 0 && total_width(slots, FAIR_TEXT) > width;)
        slots->items[i].dropped = slots->items[i].column->flags & COLUMN_OPTIONAL;
    int cap = width;
    while (cap > TIGHT_TEXT && total_width(slots, cap) > width)
        cap--;
    VEC_FOREACH (slot, slots)
        slot->width = text_width(slot, cap);
}

/* Cuts out the middle: a name is known by its start, and a site by its end. */
static char *shorten(const char *text, int width) {
    int excess = width_of(text) - width;
    if (excess <= 0)
        return text_copy(text);
    int head = (width - 1) / 2;
    const char *tail = text + text_prefix(text, head + excess + 1);
    /* The cut fell within a wide character. */
    if (width_of(tail) > width - head - 1)
        tail += text_prefix(tail, 2);
    return text_format("%.*s…%s", (int)text_prefix(text, head), text, tail);
}

/* Spaces are owed rather than written, so that no line ends in them. */
static void put_field(const struct terminal *terminal, const struct slot *slot, enum style style,
                      const char *text, int *owed) {
    AUTO_FREE char *shown = shorten(text, slot->width);
    int padding = MAX(0, slot->width - width_of(shown));
    bool on_left = slot->column->unit == UNIT_TEXT;
    *owed += on_left ? 0 : padding;
    if (*shown) {
        fprintf(terminal->out, "%*s", *owed, "");
        terminal_put(terminal, style, shown);
        *owed = 0;
    }
    *owed += on_left ? padding : 0;
}

static void put_bar(const struct terminal *terminal, double pct, int *owed) {
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    int length = pct > 0 ? lround(fmin(pct, 100) / 100 * BAR_WIDTH * 8) : 0;
    if (length) {
        fprintf(terminal->out, "%*s", *owed + 1, "");
        terminal_repeat(terminal, STYLE_ACCENT, "█", length / 8);
        terminal_put(terminal, STYLE_ACCENT, eighths[length % 8]);
        *owed = -1;
    }
    *owed += 1 + BAR_WIDTH - (length + 7) / 8;
}

static void write_heading(const struct terminal *terminal, const slot_list *slots, int line) {
    int owed = TEXT_INDENT;
    bool any = false;
    VEC_FOREACH (slot, slots) {
        if (slot->dropped)
            continue;
        any |= *slot->heading[line] != '\0';
        put_field(terminal, slot, STYLE_DIM, slot->heading[line], &owed);
        owed += TEXT_GAP + (slot->has_bar ? BAR_WIDTH + 1 : 0);
    }
    fputs(any ? "\n" : "", terminal->out);
}

static void write_row(const struct terminal *terminal, const slot_list *slots,
                      const struct cell *cells, struct footnotes *footnotes) {
    int owed = TEXT_INDENT;
    VEC_FOREACH (slot, slots) {
        if (slot->dropped)
            continue;
        const struct cell *cell = &cells[slot->index];
        AUTO_FREE char *text = display_cell(cell, slot->column, footnotes);
        put_field(terminal, slot, cell_is_missing(cell) ? STYLE_DIM : tone_style(cell->tone), text,
                  &owed);
        if (slot->has_bar)
            put_bar(terminal, cell->number.value, &owed);
        owed += TEXT_GAP;
    }
    fputc('\n', terminal->out);
}

static void write_prose(const struct terminal *terminal, const struct table *table,
                        const struct cell *cells) {
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if ((column->flags & (COLUMN_PROSE | COLUMN_DETAIL)) != COLUMN_PROSE ||
            cell_is_missing(&cells[i]))
            continue;
        AUTO_FREE char *title = text_format("%*s%s%s", PROSE_INDENT, "", column->title ?: "",
                                            column->title && *column->title ? ": " : "");
        AUTO_FREE char *text = display_cell(&cells[i], column, NULL);
        terminal_put(terminal, STYLE_DIM, title);
        terminal_wrap(terminal, tone_style(cells[i].tone), width_of(title), PROSE_INDENT, text);
    }
}

void text_write_table(const struct terminal *terminal, const struct table *table) {
    slot_list slots = {0};
    add_slots(table, &slots);
    fit(&slots, terminal->width);
    write_heading(terminal, &slots, 0);
    write_heading(terminal, &slots, 1);
    struct footnotes footnotes = {0};
    for (size_t row = 0; row < display_row_count(table); row++) {
        write_row(terminal, &slots, table_row(table, row), &footnotes);
        write_prose(terminal, table, table_row(table, row));
    }
    AUTO_FREE char *footer = display_footer(table, &footnotes);
    if (*footer) {
        fprintf(terminal->out, "%*s", TEXT_INDENT, "");
        terminal_wrap(terminal, STYLE_DIM, TEXT_INDENT, TEXT_INDENT, footer);
    }
    VEC_FOREACH (slot, &slots) {
        free(slot->heading[0]);
        free(slot->heading[1]);
    }
    VEC_FREE(&slots);
}
