/* Styled and wrapped text. What is passed in must already be printable. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_ACCENT
};

struct terminal {
    FILE *out;
    int width;
    bool colour;
};

struct terminal terminal_of(FILE *out);

void terminal_put(const struct terminal *terminal, enum style style, const char *text);
void terminal_repeat(const struct terminal *terminal, enum style style, const char *text,
                     int count);

/* Writes a paragraph from `column`, where the cursor stands, and ends the line. Further lines are
 * indented. Text in backquotes stays on one line, so that a command can be copied. */
void terminal_wrap(const struct terminal *terminal, enum style style, int column, int indent,
                   const char *text);
