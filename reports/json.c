/* Written as it goes, a row a line: a tree of 10,000 kernels' rows would be slow and large. */
#include "reports/escape.h"
#include "reports/formats.h"

enum { JSON_FORMAT = 1 };

/* Where the members of one object or array go. */
struct members {
    FILE *out;
    const char *gap; /* Comes before each, after any comma. */
    int count;
};

static void start_member(struct members *members, const char *key) {
    if (members->count++)
        fputc(',', members->out);
    fputs(members->gap, members->out);
    if (key) {
        fputc('"', members->out);
        fputs(key, members->out);
        fputs("\": ", members->out);
    }
}

static struct cell missing_of(const struct cell *cell) {
    return cell_text(cell->number.missing);
}

static struct cell method_of(const struct cell *cell) {
    enum method method = cell->number.method;
    return cell_text(cell_is_missing(cell) || method == METHOD_EXACT ? NULL : method_words[method]);
}

static struct cell error_of(const struct cell *cell) {
    bool sampled = cell->number.method == METHOD_SAMPLED && !cell_is_missing(cell);
    return cell_number(sampled ? cell->number.error : NAN);
}

static const struct {
    const char *key;
    struct cell (*of)(const struct cell *cell);
} annotations[] = {{"missing", missing_of}, {"methods", method_of}, {"errors", error_of}};

static void put_value(struct members *members, const char *key, const struct cell *cell) {
    start_member(members, key);
    if (cell->text)
        json_put_text(members->out, cell->text);
    else if (cell_is_missing(cell))
        fputs("null", members->out);
    else
        number_put(members->out, cell->number.value);
}

static void put_cells(struct members *members, const struct column *columns,
                      const struct cell *cells, size_t count) {
    for (size_t i = 0; i < count; i++)
        put_value(members, columns[i].key, &cells[i]);
    for (size_t a = 0; a < COUNT_OF(annotations); a++) {
        struct members inner = {members->out, " "};
        for (size_t i = 0; i < count; i++) {
            struct cell annotation = annotations[a].of(&cells[i]);
            if (cell_is_missing(&annotation))
                continue;
            if (!inner.count) {
                start_member(members, annotations[a].key);
                fputc('{', members->out);
            }
            put_value(&inner, columns[i].key, &annotation);
        }
        fputs(inner.count ? " }" : "", members->out);
    }
}

static void put_facts(struct members *members, const struct section *section) {
    VEC(struct column) columns = {0};
    VEC(struct cell) cells = {0};
    VEC_FOREACH (block, &section->blocks) {
        if (block->kind == BLOCK_FACT) {
            *VEC_ADD(&columns) = block->fact.column;
            *VEC_ADD(&cells) = block->fact.cell;
        }
    }
    put_cells(members, columns.items, cells.items, cells.count);
    VEC_FREE(&columns);
    VEC_FREE(&cells);
}

static void put_table(struct members *members, const struct table *table) {
    start_member(members, table->key);
    struct members rows = {members->out, "\n      "};
    fputc('[', rows.out);
    for (size_t row = 0; row < table_row_count(table); row++) {
        start_member(&rows, NULL);
        fputc('{', rows.out);
        put_cells(&(struct members){rows.out, " "}, table->columns, table_row(table, row),
                  table->column_count);
        fputs(" }", rows.out);
    }
    fputs(rows.count ? "\n    ]" : "]", rows.out);
}

static void put_section(FILE *out, const struct section *section) {
    struct members members = {out, "\n    "}, notes = {out, "\n      "};
    fputc('{', out);
    put_facts(&members, section);
    VEC_FOREACH (block, &section->blocks)
        if (block->kind == BLOCK_TABLE)
            put_table(&members, block->table);
    start_member(&members, "notes");
    fputc('[', out);
    VEC_FOREACH (block, &section->blocks)
        if (block->kind == BLOCK_NOTE)
            put_value(&notes, NULL, &(struct cell){.text = block->note.text});
    fputs(notes.count ? "\n    ]\n  }" : "]\n  }", out);
}

void document_write_json(const struct document *document, FILE *out) {
    struct members members = {out, "\n  "};
    fputc('{', out);
    put_value(&members, "format", &(struct cell){.number.value = JSON_FORMAT});
    VEC_FOREACH (section, &document->sections) {
        if (!(*section)->blocks.count)
            continue;
        start_member(&members, (*section)->key);
        put_section(out, *section);
    }
    fputs("\n}\n", out);
}
