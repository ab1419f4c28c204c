#include "reports/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "reports/escape.h"

enum { MIN_WIDTH = 40, DEFAULT_WIDTH = 120, MAX_WIDTH = 1000, MAX_PARAGRAPH_WIDTH = 120 };

static const char *const style_codes[] = {
    [STYLE_GOOD] = "\033[32m", [STYLE_WARNING] = "\033[33m", [STYLE_BAD] = "\033[31m",
    [STYLE_BOLD] = "\033[1m",  [STYLE_DIM] = "\033[2m",      [STYLE_ACCENT] = "\033[36m",
};

struct terminal terminal_of(FILE *out) {
    struct winsize size = {0};
    bool is_terminal = ioctl(fileno(out), TIOCGWINSZ, &size) == 0;
    long width = strtol(getenv("COLUMNS") ?: "", NULL, 10);
    if (width <= 0)
        width = size.ws_col ?: DEFAULT_WIDTH;
    bool wants_colour = !*(getenv("NO_COLOR") ?: "") && strcmp(getenv("TERM") ?: "", "dumb") != 0;
    return (struct terminal){out, MAX(MIN_WIDTH, MIN(width, MAX_WIDTH)),
                             is_terminal && wants_colour};
}

static void put_styled(const struct terminal *terminal, enum style style, const char *text,
                       size_t bytes, int count) {
    bool styled = terminal->colour && style != STYLE_PLAIN;
    fputs(styled ? style_codes[style] : "", terminal->out);
    for (int i = 0; i < count; i++)
        fwrite(text, 1, bytes, terminal->out);
    fputs(styled ? "\033[0m" : "", terminal->out);
}

void terminal_put(const struct terminal *terminal, enum style style, const char *text) {
    put_styled(terminal, style, text, strlen(text), 1);
}

void terminal_repeat(const struct terminal *terminal, enum style style, const char *text,
                     int count) {
    put_styled(terminal, style, text, strlen(text), count);
}

static size_t word_bytes(const char *text) {
    const char *end = text;
    for (; *end && *end != ' '; end++)
        if (*end == '`' && strchr(end + 1, '`'))
            end = strchr(end + 1, '`');
    return end - text;
}

/* The bytes of the words that fit in `room`, and of at least one. */
static size_t line_bytes(const char *text, int room) {
    size_t bytes = word_bytes(text);
    room -= text_columns(text, bytes);
    while (text[bytes]) {
        size_t more = 1 + word_bytes(text + bytes + 1);
        if ((room -= text_columns(text + bytes, more)) < 0)
            break;
        bytes += more;
    }
    return bytes;
}

void terminal_wrap(const struct terminal *terminal, enum style style, int column, int indent,
                   const char *text) {
    for (;;) {
        size_t bytes = line_bytes(text, MIN(terminal->width, MAX_PARAGRAPH_WIDTH) - column);
        put_styled(terminal, style, text, bytes, 1);
        fputc('\n', terminal->out);
        text += bytes + strspn(text + bytes, " ");
        if (!*text)
            return;
        column = fprintf(terminal->out, "%*s", indent, "");
    }
}
