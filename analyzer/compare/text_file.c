#include "analyzer/compare/text_file.h"

#include <string.h>

#include "analyzer/units.h"
#include "common/alloc.h"

struct error *text_file_read(const char *path, size_t limit, char **text, size_t *size) {
    CLEANUP(fclose_at) FILE *file = fopen(path, "re");
    if (!file)
        return error_from_errno("cannot open %s", path);
    /* Pages that are not read into cost nothing. */
    AUTO_FREE char *buffer = must(malloc(limit + 1));
    *size = fread(buffer, 1, limit + 1, file);
    if (ferror(file))
        return error_from_errno("cannot read %s", path);
    if (*size > limit)
        return error_create(ERROR_INPUT, "%s is larger than the limit of %s", path,
                            FORMATTED(UNIT_BYTES, limit));
    buffer[*size] = '\0';
    *text = must(realloc(TAKE(buffer), *size + 1));
    return NULL;
}

struct error *text_file_begin(const char **text, size_t *size) {
    static const char mark[] = {'\xef', '\xbb', '\xbf'};
    if (memchr(*text, '\0', *size))
        return error_create(ERROR_INPUT, "it is UTF-16 or not text; save it as UTF-8");
    if (*size >= sizeof mark && !memcmp(*text, mark, sizeof mark)) {
        *text += sizeof mark;
        *size -= sizeof mark;
    }
    return NULL;
}
