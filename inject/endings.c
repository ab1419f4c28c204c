/* Stands in for the libc functions that end a process image without running its exit handlers. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "inject/recording.h"

#define EXPORTED __attribute__((visibility("default")))

#define REAL_FUNCTIONS(X) X(_exit) X(quick_exit) X(execve) X(execvpe) X(fexecve) X(execveat)

static struct {
#define X(name) __typeof__(name) *name;
    REAL_FUNCTIONS(X)
#undef X
} real;

/* Done at load, as dlsym is not safe after vfork or in a signal handler; and on demand, for the
 * constructors that run before this one. */
__attribute__((constructor)) static void find_real(void) {
#define X(name) real.name = real.name ?: (__typeof__(real.name))dlsym(RTLD_NEXT, #name);
    REAL_FUNCTIONS(X)
#undef X
}
#define REAL(name) (real.name ?: (find_real(), real.name))

EXPORTED void _exit(int status) {
    recording_finish(ENDING_EXIT);
    REAL(_exit)(status);
    __builtin_unreachable();
}

EXPORTED void _Exit(int status) {
    _exit(status);
}

EXPORTED void quick_exit(int status) {
    recording_finish(ENDING_EXIT);
    REAL(quick_exit)(status);
    __builtin_unreachable();
}

#define EXEC(name, ...)                       \
    ({                                        \
        recording_finish(ENDING_EXEC);        \
        int result = REAL(name)(__VA_ARGS__); \
        recording_resume();                   \
        result;                               \
    })

EXPORTED int execve(const char *path, char *const argv[], char *const envp[]) {
    return EXEC(execve, path, argv, envp);
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const envp[]) {
    return EXEC(execvpe, file, argv, envp);
}

EXPORTED int fexecve(int fd, char *const argv[], char *const envp[]) {
    return EXEC(fexecve, fd, argv, envp);
}

EXPORTED int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags) {
    return EXEC(execveat, fd, path, argv, envp, flags);
}

EXPORTED int execv(const char *path, char *const argv[]) {
    return execve(path, argv, environ);
}

EXPORTED int execvp(const char *file, char *const argv[]) {
    return execvpe(file, argv, environ);
}

/* `rest` holds the arguments after `first`, up to a NULL, and then perhaps the environment. */
static int exec_list(__typeof__(execve) *exec, const char *path, const char *first, va_list rest,
                     bool has_environment) {
    va_list counting;
    va_copy(counting, rest);
    size_t count = 0;
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);
    char *argv[count + 1];
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    return exec(path, argv, has_environment ? va_arg(rest, char *const *) : environ);
}

#define EXEC_LIST(name, exec, has_environment)                            \
    EXPORTED int name(const char *path, const char *first, ...) {         \
        va_list rest;                                                     \
        va_start(rest, first);                                            \
        int result = exec_list(exec, path, first, rest, has_environment); \
        va_end(rest);                                                     \
        return result;                                                    \
    }
EXEC_LIST(execl, execve, false)
EXEC_LIST(execle, execve, true)
EXEC_LIST(execlp, execvpe, false)
