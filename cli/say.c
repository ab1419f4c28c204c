#include "cli/say.h"

#include "common/alloc.h"
#include "reports/escape.h"

void say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *line = text_format_list(format, arguments);
    va_end(arguments);
    AUTO_FREE char *printable = text_printable(line);
    fprintf(stderr, "gpuprof: %s\n", printable);
}
