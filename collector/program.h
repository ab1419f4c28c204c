/* The profiled program as a child process. Its streams, signals and exit status pass through. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "collector/witness.h"
#include "common/error.h"

enum { EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };

struct program {
    pid_t pid;
    bool has_ended;
    int exit_status;       /* As a shell gives it. */
    int fatal_signal;      /* The one that ended it, or 0. */
    bool was_told_to_stop; /* gpuprof has had Ctrl-C, SIGTERM or the like. */

    int signals, library;
    struct witness witness;
    sigset_t inherited_mask;
    sighandler_t inherited_child_handler;
};

/* From here until gpuprof exits, signals that would end it are held, so that the report comes.
 * Call it before any thread exists. */
struct error *program_prepare(struct program *program);
void program_release(struct program *program);

/* Runs `argv` with `library` preloaded. If it cannot be run, `exit_status` is 126 or 127. */
struct error *program_start(struct program *program, char *const *argv, const char *library);

/* Passes signals on and reaps children. Returns after the timeout, or as soon as either happens. */
void program_wait(struct program *program, int timeout_ms);
/* Once it has ended: whether it left processes running, other than daemons. */
bool program_has_orphans(void);
