/* Where a command's result goes. A file appears whole or not at all, so a failure loses nothing. */
#pragma once

#include "common/error.h"

/* Declare as `CLEANUP(output_release) struct output out = {0};`. */
struct output {
    FILE *stream;
    char *path;
    char *temporary_path;
};

/* Refuses a `path` that is one of `count` other files of the command. Any of them may be NULL. */
struct error *output_check_apart(const char *path, const char *const *others, size_t count);

/* NULL and "-" mean standard output. Refuses to replace an SQLite database, such as the input. */
struct error *output_open(struct output *output, const char *path);
/* Checks that all was written, and puts the file in place. */
struct error *output_commit(struct output *output);
/* Discards what was not committed. */
void output_release(struct output *output);
