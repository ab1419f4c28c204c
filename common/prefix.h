#pragma once

#include <stdbool.h>
#include <string.h>

/* NULL starts with nothing. */
static inline bool starts_with(const char *text, const char *prefix) {
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}
