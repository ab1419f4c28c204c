/* Suggestions for mistyped names. All zeros but for `typed` is a search that has seen no name. */
#pragma once

#include <stddef.h>

struct nearest {
    const char *typed;
    const char *name; /* The nearest so far. Of equals, the first. */
    size_t distance;  /* In edits. Letter case is free, and a swap of neighbours is one. */
};

void nearest_consider(struct nearest *search, const char *name);

/* The nearest name if it is a likely reading of what was typed, or NULL. */
const char *nearest_likely(const struct nearest *search);
