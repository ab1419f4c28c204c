#include "collector/sampler_launch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <sys/socket.h>

#include "common/gpu_uuid.h"
#include "common/vec.h"

struct samplers {
    const char *program, *spool_directory;
    /* The ends of sockets that are the samplers' standard input. The first is the standby's. */
    VEC(int) lifelines;
    bool has_standby;
};

/* In a process group of its own, Ctrl-C does not reach it: it ends when its lifeline does. */
static bool spawn(struct samplers *samplers, const char *uuid) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    const char *argv[] = {samplers->program, samplers->spool_directory, uuid, NULL};
    int errnum = posix_spawn(NULL, argv[0], &actions, &attributes, (char **)argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (errnum) {
        close(ends[0]);
        errno = errnum;
        return false;
    }
    *VEC_ADD(&samplers->lifelines) = ends[0];
    return true;
}

/* A sampler writes one byte when it is ready. Returns false at its end, or after the time. */
static bool hear_from(int lifeline, int seconds) {
    char byte;
    return poll(&(struct pollfd){lifeline, POLLIN}, 1, seconds * 1000) > 0 &&
           read(lifeline, &byte, 1) == 1;
}

struct samplers *samplers_create(const char *program, const char *spool_directory) {
    struct samplers *samplers = NEW(struct samplers, 1);
    *samplers = (struct samplers){program, spool_directory};
    samplers->has_standby = spawn(samplers, NULL);
    if (samplers->has_standby)
        hear_from(samplers->lifelines.items[0], SAMPLER_START_SECONDS);
    return samplers;
}

struct error *samplers_start(struct samplers *samplers, const uint8_t uuid[16]) {
    struct gpu_uuid_text name = gpu_uuid_format(uuid);
    bool told = samplers->has_standby &&
                send(samplers->lifelines.items[0], &name, sizeof name, MSG_NOSIGNAL) == sizeof name;
    samplers->has_standby = false;
    return told || spawn(samplers, name.text)
               ? NULL
               : error_from_errno("Counters were not sampled: cannot start %s", samplers->program);
}

void samplers_destroy(struct samplers *samplers) {
    if (!samplers)
        return;
    VEC_FOREACH (lifeline, &samplers->lifelines)
        shutdown(*lifeline, SHUT_WR);
    /* One that is stuck in the driver must not hold up the report. */
    VEC_FOREACH (lifeline, &samplers->lifelines) {
        while (hear_from(*lifeline, SAMPLER_GRACE_SECONDS + 1))
            continue;
        close(*lifeline);
    }
    VEC_FREE(&samplers->lifelines);
    free(samplers);
}
