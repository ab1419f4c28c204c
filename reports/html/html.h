/* The HTML report: one file that needs nothing else. The caller checks the stream for failure. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stdio.h>

#include "common/error.h"

/* `path` is the capture's as the user gave it, for the commands that the page shows. */
struct error *html_write_report(sqlite3 *db, const char *path, FILE *out);

/* Whether this is a regular file that holds one of gpuprof's pages. */
bool html_is_report(const char *path);

struct comparison;
struct document;

/* `document` is the comparison laid out. The page adds the roofline. */
struct error *html_write_diff(const struct comparison *comparison, const struct document *document,
                              FILE *out);
