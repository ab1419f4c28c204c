/* Steps for threads, processes and endings. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "tests/e2e/app/app.h"

/* `n` times, or for `ms`, or for ever. */
static void repeat(const struct step *step) {
    int64_t end_ns = clock_now_ns() + NS_PER_MS * number(step, "ms", INT32_MAX);
    for (int64_t left = number(step, "n", INT64_MAX); left && clock_now_ns() < end_ns; left--)
        run_steps(step->body);
}

static _Atomic int running_threads;

static void *run_thread(void *steps) {
    pthread_setname_np(pthread_self(), "worker");
    use_gpu();
    run_steps(steps);
    running_threads--;
    return NULL;
}

/* The thread ends at its next cancellation point. */
static void cancel(const struct step *step) {
    (void)step;
    CHECK(pthread_cancel(pthread_self()));
}

static void join(const struct step *step) {
    (void)step;
    while (running_threads)
        usleep(1000);
}

static void threads(const struct step *step) {
    pthread_t started[64];
    int64_t count = number(step, "n", 1);
    running_threads += count;
    for (int64_t i = 0; i < count; i++)
        CHECK(pthread_create(&started[i], NULL, run_thread, step->body));
    for (int64_t i = 0; i < count; i++)
        CHECK(number(step, "detach", 0) ? pthread_detach(started[i])
                                        : pthread_join(started[i], NULL));
}

static bool is_child;

/* What the parent's other threads hold looks leaked in a child. */
DOUBLE_EXPORT int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void) {
    return is_child;
}

static void child(const struct step *step) {
    pid_t pid = fork();
    if (!pid) {
        is_child = true;
        run_steps(step->body);
        exit(0);
    }
    int status = 0;
    if (!number(step, "detach", 0))
        CHECK(waitpid(pid, &status, 0) != pid || status);
}

/* The steps that follow run in a new image of this program. With `fail` they run here. */
static void execute(const struct step *step) {
    const char *how = option(step, "how", "execv"), *self = "/proc/self/exe";
    char **arguments = step->body - 1;
    if (IS(how, "fail"))
        CHECK(execv("/missing", arguments) != -1 || errno != ENOENT);
    else if (IS(how, "execl"))
        CHECK(execl(self, arguments[0], arguments[1], arguments[2], NULL));
    else if (IS(how, "execvp"))
        CHECK(execvp(self, arguments));
    else if (IS(how, "execve"))
        CHECK(execve(self, arguments, environ));
    else
        CHECK(execv(self, arguments));
}

static void shell(const struct step *step) {
    CHECK(system(step->words[1]));
}

static void leave(const struct step *step) {
    int status = (int)number(step, "status", 0);
    const char *how = option(step, "how", "exit");
    if (IS(how, "_exit"))
        _exit(status);
    if (IS(how, "_Exit"))
        _Exit(status);
    if (IS(how, "quick_exit"))
        quick_exit(status);
    if (IS(how, "abort"))
        abort();
    if (IS(how, "signal"))
        kill(getpid(), status);
    exit(status);
}

static char **exit_steps;

static void run_exit_steps(void) {
    run_steps(exit_steps);
}

static void at_exit(const struct step *step) {
    exit_steps = step->body;
    atexit(run_exit_steps);
}

static void exit_in_handler(int number) {
    _exit(number);
}

/* A signal, at a moment of the timer's choosing, whose handler ends the program. */
static void exit_on_timer(const struct step *step) {
    signal(SIGALRM, exit_in_handler);
    ualarm(1000 * number(step, "ms", 1), 0);
}

static void pause_ms(const struct step *step) {
    CHECK(usleep(1000 * number(step, "ms", 1)));
}

static void say(const struct step *step) {
    puts(step->words[1]);
}

/* Prints the process id, the threads, and the most memory held in KiB. */
static void status(const struct step *step) {
    (void)step;
    CLEANUP(fclose_at) FILE *file = fopen("/proc/self/status", "r");
    long thread_count = 0, peak = 0;
    for (char line[256]; file && fgets(line, sizeof line, file);) {
        char *value = line, *key = strsep(&value, ":");
        if (IS(key, "Threads"))
            thread_count = strtol(value, NULL, 10);
        else if (IS(key, "VmHWM"))
            peak = strtol(value, NULL, 10);
    }
    printf("%d %ld %ld\n", getpid(), thread_count, peak);
}

/* No file of this process may grow past `bytes`. */
static void limit_files(const struct step *step) {
    rlim_t bytes = number(step, "bytes", 0);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes}));
}

/* As a daemon does. Its own file then takes the lowest numbers. */
static void close_files(const struct step *step) {
    closefrom(STDERR_FILENO + 1);
    for (int i = 0; i < 16; i++)
        CHECK(!fopen(step->words[1], "a"));
}

static void change_folder(const struct step *step) {
    CHECK(chdir(step->words[1]));
}

/* A call that succeeds leaves errno alone, as far as the profiler goes. */
static void keep_errno(const struct step *step) {
    errno = EDOM;
    run_steps(step->body);
    CHECK(errno != EDOM);
}

static void run_body(const void *steps) {
    run_steps((char **)steps);
}

/* Runs its body from inside a library that is loaded only meanwhile. */
static void through_plugin(const struct step *step) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, PLUGIN_FOLDER "/lib%s.so", step->words[1]);
    void *library = dlopen(path, RTLD_NOW);
    void (*call)(void (*work)(const void *), const void *data) = dlsym(library, step->words[1]);
    call(run_body, step->body);
    CHECK(dlclose(library));
}

const struct verb host_verbs[] = {
    {"repeat", repeat, true},
    {"threads", threads, true},
    {"fork", child, true},
    {"atexit", at_exit, true},
    {"errno", keep_errno, true},
    {"plugin", through_plugin, true},
    {"exec", execute},
    {"system", shell},
    {"exit", leave},
    {"timer", exit_on_timer},
    {"sleep", pause_ms},
    {"say", say},
    {"join", join},
    {"cancel", cancel},
    {"status", status},
    {"limit", limit_files},
    {"closeall", close_files},
    {"cd", change_folder},
    {NULL},
};
