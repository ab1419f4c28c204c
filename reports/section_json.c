#include <sys/param.h>

#include "reports/escape.h"
#include "reports/formats.h"

static const char *const tone_words[] = {
    [TONE_PLAIN] = "plain", [TONE_GOOD] = "good", [TONE_WARNING] = "warning", [TONE_BAD] = "bad"};

static void set_text(json_t *object, const char *key, const char *text) {
    if (text)
        json_object_set_new(object, key, json_from_text(text));
}

static json_t *cell_to_json(const struct cell *cell) {
    json_t *value = cell->text ? json_from_text(cell->text) : json_from_number(cell->number.value);
    enum method method = cell_is_missing(cell) ? METHOD_NONE : cell->number.method;
    if (!cell->brief && !cell->number.missing && !method && !cell->tone && !cell->has_unit)
        return value;
    json_t *object = must(json_pack("{so}", "value", value));
    set_text(object, "brief", cell->brief);
    set_text(object, "missing", cell->number.missing);
    set_text(object, "method", method_words[method]);
    set_text(object, "tone", cell->tone ? tone_words[cell->tone] : NULL);
    set_text(object, "unit", cell->has_unit ? unit_names[cell->unit] : NULL);
    if (method == METHOD_SAMPLED)
        json_object_set_new(object, "error", json_from_number(cell->number.error));
    return object;
}

static json_t *column_to_json(const struct column *column) {
    return json_pack("{ss so ss si}", "key", column->key, "title", json_from_text(column->title),
                     "unit", unit_names[column->unit], "flags", column->flags);
}

static json_t *table_to_json(const struct table *table, size_t max_rows) {
    json_t *columns = json_array(), *rows = json_array();
    for (size_t i = 0; i < table->column_count; i++)
        json_array_append_new(columns, column_to_json(&table->columns[i]));
    for (size_t row = 0; row < MIN(table_row_count(table), max_rows); row++) {
        json_t *cells = json_array();
        for (size_t i = 0; i < table->column_count; i++)
            json_array_append_new(cells, cell_to_json(&table_row(table, row)[i]));
        json_array_append_new(rows, cells);
    }
    return json_pack("{ss ss so so so sI}", "kind", "table", "key", table->key, "title",
                     json_from_text(table->title), "columns", columns, "rows", rows, "row_count",
                     (json_int_t)table_row_count(table));
}

static json_t *block_to_json(const struct block *block, size_t max_rows) {
    if (block->kind == BLOCK_TABLE)
        return table_to_json(block->table, max_rows);
    if (block->kind == BLOCK_NOTE)
        return json_pack("{ss so ss}", "kind", "note", "text", json_from_text(block->note.text),
                         "tone", tone_words[block->note.tone]);
    return json_pack("{ss so so}", "kind", "fact", "column", column_to_json(&block->fact.column),
                     "cell", cell_to_json(&block->fact.cell));
}

json_t *section_to_json(const struct section *section, size_t max_rows) {
    json_t *blocks = json_array();
    VEC_FOREACH (block, &section->blocks)
        json_array_append_new(blocks, must(block_to_json(block, max_rows)));
    return must(json_pack("{ss so so}", "key", section->key, "title",
                          json_from_text(section->title), "blocks", blocks));
}
