#include "cli/temporary.h"

#include <fcntl.h>
#include <signal.h>

#include "common/alloc.h"

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ};

struct entry {
    const char *path;
    const struct entry *older;
};

/* The list only grows, so a handler may read it at any time. Its names are unique, so one that was
 * renamed or removed leads nowhere. */
static const struct entry *_Atomic newest;

static sigset_t block_signals(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

static void restore_signals(const sigset_t *before) {
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

static void remove_and_die(int number) {
    for (const struct entry *entry = newest; entry; entry = entry->older)
        if (unlink(entry->path) != 0)
            rmdir(entry->path);
    signal(number, SIG_DFL);
    raise(number);
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, number);
    restore_signals(&others);
    /* The first process of a container does not die of its own signals. */
    _exit(128 + number);
}

void temporary_remove_on_signals(void) {
    struct sigaction action = {.sa_handler = remove_and_die}, inherited;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        if (sigaction(ending_signals[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(ending_signals[i], &action, NULL);
}

void temporary_add(const char *path) {
    struct entry *entry = NEW(struct entry, 1);
    *entry = (struct entry){text_copy(path), newest};
    newest = entry;
}

int temporary_create_file(char *pattern) {
    CLEANUP(restore_signals) __attribute__((unused)) sigset_t before = block_signals();
    int fd = mkostemp(pattern, O_CLOEXEC);
    if (fd >= 0)
        temporary_add(pattern);
    return fd;
}

bool temporary_create_directory(char *pattern) {
    CLEANUP(restore_signals) __attribute__((unused)) sigset_t before = block_signals();
    if (!mkdtemp(pattern))
        return false;
    temporary_add(pattern);
    return true;
}
