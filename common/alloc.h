/* Allocation that ends the process when memory runs out. Never for code in the profiled program. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#include "common/error.h"

/* Returns `pointer`, or exits with a message if it is NULL. */
void *must(void *pointer) __attribute__((returns_nonnull));

/* A zeroed array, which may be empty. */
#define NEW(type, count) ((type *)must(calloc((count) ?: 1, sizeof(type))))

/* A copy of `text`. Passes NULL through. */
char *text_copy(const char *text);
char *text_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *text_format_list(const char *format, va_list arguments) __attribute__((returns_nonnull));
