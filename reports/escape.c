#include "reports/escape.h"

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <wchar.h>

#include "common/alloc.h"

#define REPLACEMENT "\uFFFD"

struct character {
    size_t bytes;
    int columns; /* Negative for a control character. */
    bool valid;
};

/* Reports are UTF-8 whatever the user's locale. */
static struct character read_wide(const char *text) {
    static _Thread_local locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(utf8);
    wchar_t code = 0;
    ssize_t bytes = mbrtowc(&code, text, strnlen(text, 4), &(mbstate_t){0});
    int columns = wcwidth(code);
    uselocale(before);
    if (bytes <= 0 || code > 0x10FFFF)
        return (struct character){1, 1, false};
    bool reorders = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return (struct character){bytes, reorders ? -1 : columns, true};
}

static struct character read_character(const char *text) {
    if (isascii(*text))
        return (struct character){1, *text < ' ' || *text == 0x7F ? -1 : 1, true};
    return read_wide(text);
}

static char *clean(const char *text, bool printable) {
    char *copy = must(malloc(strlen(text) * strlen(REPLACEMENT) + 1)), *end = copy;
    while (*text) {
        struct character character = read_character(text);
        if (character.valid && (!printable || character.columns >= 0))
            end = mempcpy(end, text, character.bytes);
        else
            end = stpcpy(end, isspace((unsigned char)*text) ? " " : REPLACEMENT);
        text += character.bytes;
    }
    *end = '\0';
    return copy;
}

char *text_valid(const char *text) {
    return clean(text, false);
}

char *text_printable(const char *text) {
    return clean(text, true);
}

int text_columns(const char *text, size_t bytes) {
    int columns = 0;
    for (size_t at = 0; at < bytes && text[at];) {
        struct character character = read_character(text + at);
        columns += abs(character.columns);
        at += character.bytes;
    }
    return columns;
}

size_t text_prefix(const char *text, int columns) {
    size_t at = 0;
    while (text[at]) {
        struct character character = read_character(text + at);
        if ((columns -= abs(character.columns)) < 0)
            break;
        at += character.bytes;
    }
    return at;
}

json_t *json_from_text(const char *text) {
    if (!text)
        return json_null();
    json_t *string = json_string(text);
    if (string)
        return string;
    AUTO_FREE char *valid = text_valid(text);
    return must(json_string(valid));
}

static bool is_whole(double value) {
    return fabs(value) < 0x1p63 && value == trunc(value);
}

json_t *json_from_number(double value) {
    if (!isfinite(value))
        return json_null();
    return must(is_whole(value) ? json_integer(value) : json_real(value));
}

void json_put_text(FILE *out, const char *text) {
    json_t *string = json_from_text(text);
    json_dumpf(string, out, JSON_ENCODE_ANY);
    json_decref(string);
}

void number_put(FILE *out, double value) {
    if (is_whole(value))
        fprintf(out, "%lld", (long long)value);
    else
        fprintf(out, "%.15g", value);
}

void csv_put_text(FILE *out, const char *text) {
    AUTO_FREE char *printable = text_printable(text);
    char first = printable[strspn(printable, " ")];
    bool is_formula = first && strchr("=+-@", first);
    /* Where the list separator is a semicolon, a spreadsheet would split an unquoted field. */
    const char *quote = is_formula || strpbrk(printable, ",;\"") ? "\"" : "";
    fputs(quote, out);
    fputs(is_formula ? "'" : "", out);
    for (char *rest = printable, *part; (part = strsep(&rest, "\""));) {
        fputs(part, out);
        fputs(rest ? "\"\"" : "", out);
    }
    fputs(quote, out);
}

static bool is_markdown_special(const char *text, const char *at) {
    if (*at == '_')
        return at == text || !isalnum((unsigned char)at[-1]) || !isalnum((unsigned char)at[1]);
    if (*at == ':')
        return at[1] == '/';
    if (*at == '.' || *at == ')')
        return at > text && at == text + strspn(text, "0123456789") && at[1] == ' ';
    return strchr("\\`*[]<>|~&$#", *at) || (at == text && strchr("+-=", *at) && at[1] == ' ');
}

void markdown_put_text(FILE *out, const char *text) {
    AUTO_FREE char *printable = text_printable(text);
    for (const char *at = printable; *at; at++) {
        if (is_markdown_special(printable, at))
            fputc('\\', out);
        fputc(*at, out);
        /* A word joiner keeps a code host from notifying whoever has that name. */
        if (*at == '@')
            fputs("&#8288;", out);
    }
}
