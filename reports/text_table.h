#pragma once

#include "reports/document.h"
#include "reports/terminal.h"

enum { TEXT_INDENT = 2, TEXT_GAP = 2 };

enum style tone_style(enum tone tone);

/* Fits a table to the terminal: bars go first, then long texts are cut, then optional columns go.
 */
void text_write_table(const struct terminal *terminal, const struct table *table);
