#include "common/alloc.h"

#include <stdarg.h>
#include <string.h>

void *must(void *pointer) {
    if (!pointer) {
        fputs("gpuprof: out of memory\n", stderr);
        _exit(2);
    }
    return pointer;
}

char *text_copy(const char *text) {
    return text ? must(strdup(text)) : NULL;
}

char *text_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must(length < 0 ? NULL : text);
}
