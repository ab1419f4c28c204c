/* Makes a capture's text safe to show. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* A copy in which each byte of invalid UTF-8 is U+FFFD. The caller frees it. */
char *text_valid(const char *text);
/* Likewise, but white space is spaces, and control characters are U+FFFD too. */
char *text_printable(const char *text);

/* How wide at most `bytes` of printable text are in a terminal. */
int text_columns(const char *text, size_t bytes);
/* The bytes of the longest start of printable text that fits in `columns`. */
size_t text_prefix(const char *text, int columns);

/* Never fail: NULL and what is not finite give null. Whole numbers are integers. */
json_t *json_from_text(const char *text);
json_t *json_from_number(double value);

/* A JSON string, or null. */
void json_put_text(FILE *out, const char *text);
/* A finite number, for JSON and CSV alike. */
void number_put(FILE *out, double value);
/* One field, quoted if need be. What a spreadsheet would run as a formula gets a leading '. */
void csv_put_text(FILE *out, const char *text);
/* Text that stays text in a paragraph or a table's cell. */
void markdown_put_text(FILE *out, const char *text);
