#include "common/alloc.h"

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

char *text_format_list(const char *format, va_list arguments) {
    char *text;
    return must(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    return text;
}
