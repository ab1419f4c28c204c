#include "reports/result_rows.h"

#include <sys/param.h>

#include "common/vec.h"
#include "reports/escape.h"
#include "reports/terminal.h"

/* Columns are as wide as they need to be for the first rows, up to a limit. */
enum { MEASURED_ROWS = 1000, MAX_PADDED_WIDTH = 80 };

static int column_count(const struct query *query) {
    return sqlite3_column_count(query->statement);
}

static const char *column_name(const struct query *query, int column) {
    return sqlite3_column_name(query->statement, column) ?: "";
}

static bool is_number(const struct query *query, int column) {
    int type = sqlite3_column_type(query->statement, column);
    return type == SQLITE_INTEGER || (type == SQLITE_FLOAT && isfinite(query_real(query, column)));
}

struct text_column {
    int width;
    bool has_numbers;
};

static void put_text_row(const struct terminal *terminal, enum style style,
                         const struct text_column *columns, char **texts, int count) {
    for (int i = 0; i < count; i++) {
        int padding = MAX(0, columns[i].width - text_columns(texts[i], SIZE_MAX));
        fprintf(terminal->out, "%*s", columns[i].has_numbers ? padding : 0, "");
        terminal_put(terminal, style, texts[i]);
        if (i + 1 < count)
            fprintf(terminal->out, "%*s", 2 + (columns[i].has_numbers ? 0 : padding), "");
        free(texts[i]);
    }
    fputc('\n', terminal->out);
}

void result_write_text(struct query *query, FILE *out) {
    struct terminal terminal = terminal_of(out);
    int count = column_count(query);
    AUTO_FREE struct text_column *columns = NEW(struct text_column, count);
    VEC(char *) texts = {0};
    for (int i = 0; i < count; i++)
        *VEC_ADD(&texts) = text_printable(column_name(query, i));
    bool more = true;
    for (int row = 0; row < MEASURED_ROWS && (more = query_next(query)); row++) {
        for (int i = 0; i < count; i++) {
            columns[i].has_numbers |= is_number(query, i);
            *VEC_ADD(&texts) = text_printable(query_text_or(query, i, "NULL"));
        }
    }
    for (size_t i = 0; i < texts.count; i++) {
        int width = MIN(MAX_PADDED_WIDTH, text_columns(texts.items[i], SIZE_MAX));
        columns[i % count].width = MAX(columns[i % count].width, width);
    }
    for (size_t i = 0; i < texts.count; i += count)
        put_text_row(&terminal, i ? STYLE_PLAIN : STYLE_BOLD, columns, texts.items + i, count);

    while (more && texts.items && !ferror(out) && query_next(query)) {
        for (int i = 0; i < count; i++)
            texts.items[i] = text_printable(query_text_or(query, i, "NULL"));
        put_text_row(&terminal, STYLE_PLAIN, columns, texts.items, count);
    }
    VEC_FREE(&texts);
}

void result_write_csv(struct query *query, FILE *out) {
    int count = column_count(query);
    for (int i = 0; i < count; i++) {
        csv_put_text(out, column_name(query, i));
        fputc(i + 1 < count ? ',' : '\n', out);
    }
    while (!ferror(out) && query_next(query)) {
        for (int i = 0; i < count; i++) {
            if (is_number(query, i))
                fputs(query_text_or(query, i, ""), out);
            else
                csv_put_text(out, query_text_or(query, i, ""));
            fputc(i + 1 < count ? ',' : '\n', out);
        }
    }
}

void result_write_json(struct query *query, FILE *out) {
    bool any = false;
    fputc('[', out);
    for (; !ferror(out) && query_next(query); any = true) {
        fputs(any ? ",\n  {" : "\n  {", out);
        for (int i = 0; i < column_count(query); i++) {
            fputs(i ? ", " : "", out);
            json_put_text(out, column_name(query, i));
            fputs(": ", out);
            if (is_number(query, i))
                fputs(query_text_or(query, i, "null"), out);
            else
                json_put_text(out, query_text(query, i));
        }
        fputc('}', out);
    }
    fputs(any ? "\n]\n" : "]\n", out);
}
