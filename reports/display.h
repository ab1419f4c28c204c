/* What people see of a table, in the terminal and in Markdown alike. */
#pragma once

#include "reports/document.h"

/* The reasons for missing values, which cells refer to by number. All zeros is none. */
struct footnotes {
    const char *reasons[9];
    int count;
    bool has_sampled;
};

/* Printable text, which the caller frees. Without footnotes, a reason stands in the cell. */
char *display_cell(const struct cell *cell, const struct column *column,
                   struct footnotes *footnotes);

size_t display_row_count(const struct table *table);
/* False for details, and for a column with nothing to say in the rows shown. */
bool display_has_column(const struct table *table, size_t column);
/* What goes under a table: the rows left out and the footnotes. Printable, and perhaps empty. The
 * caller frees it. */
char *display_footer(const struct table *table, const struct footnotes *footnotes);
/* False if people would see nothing of it. */
bool display_has_block(const struct block *block);
bool display_has_section(const struct section *section);
