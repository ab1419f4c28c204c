/* One run of a program under the injected library, from its start to an ingested capture. */
#pragma once

#include "db/query.h"

struct fact {
    const char *key, *value; /* A NULL value is left out. */
};

/* The library's other settings are taken from the environment. */
struct recording_request {
    char *const *argv;
    const char *spool_directory; /* Absolute and empty. */
    const char *library;
    const char *sampler;      /* The program to start for each GPU in use, or NULL. */
    const struct fact *facts; /* For `capture`, with `command` first. Ends with a NULL key. */
    /* Hears lines for the user while the program runs. */
    void (*say)(const char *format, ...) PRINTF_LIKE(1);
};

struct recording_result {
    bool has_started; /* If so, the spools can be recovered after a failure. */
    int exit_status;  /* The program's; 126 or 127 if it cannot be run; else 0. */
    int fatal_signal; /* The one that ended the program, or 0. */
};

/* `db` is an empty capture inside a transaction. If writing it fails, the program still runs to its
 * end. Signals that would end gpuprof stay blocked afterwards. */
struct error *recording_run(const struct recording_request *request, sqlite3 *db,
                            struct recording_result *result);
