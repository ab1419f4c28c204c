#include "collector/program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "common/alloc.h"
#include "common/settings.h"

static const int stopping_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static const int other_signals[] = {SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD};

struct error *program_prepare(struct program *program) {
    *program = (struct program){.library = -1};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(stopping_signals); i++)
        sigaddset(&set, stopping_signals[i]);
    for (size_t i = 0; i < COUNT_OF(other_signals); i++)
        sigaddset(&set, other_signals[i]);
    program->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (program->signals < 0)
        return error_from_errno("cannot listen for signals");
    /* These two make a write fail instead. */
    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &set, &program->inherited_mask);
    /* While SIGCHLD is ignored, exit statuses are thrown away. */
    program->inherited_child_handler = signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return NULL;
}

void program_release(struct program *program) {
    witness_stop(&program->witness);
    close_at(&program->signals);
    close_at(&program->library);
}

/* Joins the variable's value and `text` with a colon. */
static void extend_variable(const char *name, const char *text, bool goes_first) {
    const char *old = getenv(name) ?: "";
    AUTO_FREE char *value =
        text_format("%s%s%s", goes_first ? text : old, *old ? ":" : "", goes_first ? old : text);
    setenv(name, value, 1);
}

static _Noreturn void become(const struct program *program, char *const *argv, const char *library,
                             const char *preload, int report) {
    extend_variable("LD_PRELOAD", preload, false);
    setenv(CUDA_INJECTION_VARIABLE, library, 1);
    setenv(NVTX_INJECTION_VARIABLE, library, 1);
    /* AddressSanitizer otherwise ends a program that has anything preloaded. */
    extend_variable("ASAN_OPTIONS", "verify_asan_link_order=0", true);
    signal(SIGCHLD, program->inherited_child_handler);
    sigprocmask(SIG_SETMASK, &program->inherited_mask, NULL);
    execvp(argv[0], argv);
    int errnum = errno;
    _exit(write(report, &errnum, sizeof errnum) < 0 ? EXIT_CANNOT_EXECUTE : EXIT_NOT_FOUND);
}

static struct error *explain_failure(struct program *program, const char *name, int errnum) {
    program->exit_status = errnum == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
    if (errnum == ENOENT && !strchr(name, '/'))
        return access(name, F_OK) == 0
                   ? error_create(ERROR_INPUT, "%s is not on PATH: write ./%s", name, name)
                   : error_create(ERROR_INPUT, "%s: command not found", name);
    if (errnum == ENOENT && access(name, F_OK) == 0)
        return error_create(ERROR_INPUT,
                            "cannot run %s: its interpreter is missing; if it is a script, check "
                            "its first line, and that its lines do not end in CRLF",
                            name);
    errno = errnum;
    return error_from_errno("cannot run %s", name);
}

struct error *program_start(struct program *program, char *const *argv, const char *library) {
    program->library = open(library, O_RDONLY | O_CLOEXEC);
    if (program->library < 0)
        return error_from_errno("this gpuprof cannot record, since it lacks %s", library);
    /* LD_PRELOAD has no way to quote its separators. */
    AUTO_FREE char *preload = strpbrk(library, " :$")
                                  ? text_format("/proc/%d/fd/%d", getpid(), program->library)
                                  : text_copy(library);
    /* No sooner, or it would vouch for a signal that came before the program was there. */
    program->witness = witness_start();
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return error_from_errno("cannot start %s", argv[0]);
    CLEANUP(close_at) int reader = report[0];
    program->pid = fork();
    if (program->pid == 0)
        become(program, argv, library, preload, report[1]);
    struct error *error = program->pid < 0 ? error_from_errno("cannot start %s", argv[0]) : NULL;
    close(report[1]);
    int errnum;
    if (error || read(reader, &errnum, sizeof errnum) <= 0)
        return error;
    waitpid(program->pid, NULL, 0);
    return explain_failure(program, argv[0], errnum);
}

static void reap(struct program *program) {
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid != program->pid || program->has_ended)
            continue;
        program->has_ended = true;
        program->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        program->exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        witness_stop(&program->witness);
    }
}

static void pass_on(struct program *program, int number) {
    for (size_t i = 0; i < COUNT_OF(stopping_signals); i++)
        program->was_told_to_stop |= number == stopping_signals[i];
    bool went_to_group = witness_saw(&program->witness, number);
    if (!program->has_ended && !(went_to_group && getpgid(program->pid) == getpgrp()))
        kill(program->pid, number);
}

void program_wait(struct program *program, int timeout_ms) {
    poll(&(struct pollfd){program->signals, POLLIN}, 1, timeout_ms);
    struct signalfd_siginfo info;
    while (read(program->signals, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo == SIGCHLD)
            reap(program);
        else
            pass_on(program, (int)info.ssi_signo);
    }
}

/* Orphans become gpuprof's children. Daemons and samplers have process groups of their own. */
bool program_has_orphans(void) {
    siginfo_t info;
    return waitid(P_PGID, (id_t)getpgrp(), &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}
