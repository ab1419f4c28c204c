#include "common/shell.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "common/alloc.h"

static bool is_plain(const char *word) {
    for (const char *c = word; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("%+,-./:=@_", *c))
            return false;
    return *word != '\0';
}

static void put_quoted(const char *word, FILE *out) {
    putc('\'', out);
    for (; *word; word++)
        *word == '\'' ? fputs("'\\''", out) : putc(*word, out);
    putc('\'', out);
}

char *shell_join(const char *const *words) {
    char *line = NULL;
    size_t size;
    FILE *out = must(open_memstream(&line, &size));
    for (const char *const *word = words; *word; word++) {
        if (word != words)
            putc(' ', out);
        if (is_plain(*word))
            fputs(*word, out);
        else
            put_quoted(*word, out);
    }
    fclose(out);
    return must(line);
}
