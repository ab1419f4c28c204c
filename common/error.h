/* The one error type. A fallible function returns an error that the caller owns, or NULL. */
#pragma once

#include "common/cleanup.h"

enum error_code {
    ERROR_OTHER,
    ERROR_INPUT,      /* A file or argument is not what it should be. */
    ERROR_SYSTEM,     /* A system call failed; see `errnum`. */
    ERROR_PERMISSION, /* The user lacks a right, such as reading GPU counters. */
};

struct error {
    enum error_code code;
    int errnum;
    char *message; /* One line that names the cause and, where there is one, the fix. */
};

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* These never return NULL, even when memory has run out. */
struct error *error_create(enum error_code code, const char *format, ...) PRINTF_LIKE(2)
    __attribute__((returns_nonnull));
/* Appends ": " and the text of the current `errno`. */
struct error *error_from_errno(const char *format, ...) PRINTF_LIKE(1)
    __attribute__((returns_nonnull));
void error_destroy(struct error *error);
DEFINE_CLEANUP(struct error *, error_destroy)

/* Puts "context: " before the message. Passes NULL through. */
struct error *error_context(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Returns from the calling function if `call` fails. */
#define TRY(call)                      \
    do {                               \
        struct error *failed = (call); \
        if (failed)                    \
            return failed;             \
    } while (0)
