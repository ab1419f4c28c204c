#pragma once

#include "common/error.h"

/* Reads a whole file of at most `limit` bytes. The caller frees the text, which ends in NUL. */
struct error *text_file_read(const char *path, size_t limit, char **text, size_t *size);

/* Steps over a byte-order mark, and refuses what is not text in UTF-8's manner. */
struct error *text_file_begin(const char **text, size_t *size);
