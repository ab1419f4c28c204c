#include "common/error.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

static struct error out_of_memory = {ERROR_SYSTEM, ENOMEM, "out of memory"};

static struct error *build(enum error_code code, int errnum, const char *suffix, const char *format,
                           va_list arguments) {
    AUTO_FREE char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0) {
        text = NULL;
        return &out_of_memory;
    }
    struct error *error = malloc(sizeof *error);
    if (!error ||
        asprintf(&error->message, "%s%s%s", text, suffix ? ": " : "", suffix ? suffix : "") < 0) {
        free(error);
        return &out_of_memory;
    }
    error->code = code;
    error->errnum = errnum;
    return error;
}

struct error *error_create(enum error_code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    struct error *error = build(code, 0, NULL, format, arguments);
    va_end(arguments);
    return error;
}

struct error *error_from_errno(const char *format, ...) {
    int errnum = errno;
    va_list arguments;
    va_start(arguments, format);
    struct error *error = build(ERROR_SYSTEM, errnum, strerror(errnum), format, arguments);
    va_end(arguments);
    return error;
}

void error_destroy(struct error *error) {
    if (!error || error == &out_of_memory)
        return;
    free(error->message);
    free(error);
}

struct error *error_context(struct error *error, const char *format, ...) {
    if (!error)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    struct error *wider = build(error->code, error->errnum, error->message, format, arguments);
    va_end(arguments);
    error_destroy(error);
    return wider;
}
