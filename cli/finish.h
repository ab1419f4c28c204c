/* What `run`, `recover` and `merge` share: a capture is drafted under another name, and takes its
 * place only once it is whole. */
#pragma once

#include "cli/command.h"
#include "db/query.h"

/* The options that `draft_open` reads. */
#define DRAFT_OPTIONS                                                            \
    {"force", .type = OPTION_FLAG, .help = "replace the output if it exists"}, { \
        "no-html", .type = OPTION_FLAG, .help = "do not write the HTML report"   \
    }

/* Declare as `CLEANUP(draft_release) struct draft draft = {0};`. */
struct draft {
    const char *path;
    char *html_path; /* NULL with --no-html. */
    bool force;
    char *directory; /* Private, absolute, and beside `path`. */
    bool keep_directory;
    char *temporary_path;
    sqlite3 *db; /* An empty capture inside a transaction. */
    bool is_placed;
};

/* Checks that the outputs may be written. `directory` is named `path`, a dot, `purpose` and a
 * unique ending. */
struct error *draft_open(struct draft *draft, const struct arguments *arguments, const char *path,
                         const char *purpose);
/* Derives the capture's analyses, puts it in place, writes the HTML, and prints the summary. */
struct error *draft_finish(struct draft *draft);
/* Removes the draft, and its directory with all that it holds unless that is to be kept. */
void draft_release(struct draft *draft);
