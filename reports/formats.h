/* The writers of a document. The caller checks the stream for failure afterwards. */
#pragma once

#include <jansson.h>

#include "reports/document.h"

/* Fits the terminal's width, with colour, if `out` is one. Honours NO_COLOR and COLUMNS. */
void document_write_text(const struct document *document, FILE *out);
void document_write_markdown(const struct document *document, FILE *out);
/* A row of keys, then the rows. After the table's columns come "missing", with the reasons for a
 * row's empty cells, and "KEY_error" for each column that has sampled values. */
void table_write_csv(const struct table *table, FILE *out);
/* Each table after a row that reads SECTION.TABLE, with blank rows between. Facts and notes make
 * tables of their own. */
void document_write_csv(const struct document *document, FILE *out);
/* {"format": 1, SECTION: {FACT: value, TABLE: [{COLUMN: value}], "notes": [text]}}. A missing value
 * is null. Beside values stand "missing", "methods" (of those that are not exact) and "errors",
 * objects by key, where needed. */
void document_write_json(const struct document *document, FILE *out);

/* For a page that draws any section: {"key", "title", "blocks": [...]}, with blocks
 *   {"kind": "note", "text", "tone"}
 *   {"kind": "fact", "column": COLUMN, "cell": CELL}
 *   {"kind": "table", "key", "title", "columns": [COLUMN], "rows": [[CELL]], "row_count"}
 * COLUMN is {"key", "title", "unit", "flags"}. CELL is a number, a string, null, or an object with
 * "value" and any of "brief", "missing", "method", "error", "tone" and "unit". */
json_t *section_to_json(const struct section *section, size_t max_rows);
