#include "collector/witness.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"

/* Slurm signals the processes of a job one by one. */
static const struct timespec patience = {.tv_nsec = 20 * NS_PER_MS};

static _Noreturn void serve(int socket) {
    /* Under gpuprof's name, `pkill gpuprof` would look like a signal to the group. */
    prctl(PR_SET_NAME, "signal-witness");
    memset(program_invocation_name, ' ', strlen(program_invocation_name));
    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    for (int number; read(STDIN_FILENO, &number, sizeof number) == sizeof number;) {
        sigset_t set;
        sigemptyset(&set);
        sigaddset(&set, number);
        bool saw = sigtimedwait(&set, NULL, &patience) == number;
        send(STDIN_FILENO, &saw, sizeof saw, MSG_NOSIGNAL);
    }
    _exit(0);
}

struct witness witness_start(void) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return (struct witness){0};
    pid_t pid = fork();
    if (pid == 0) {
        close(sockets[0]);
        serve(sockets[1]);
    }
    close(sockets[1]);
    if (pid > 0)
        return (struct witness){pid, sockets[0]};
    close(sockets[0]);
    return (struct witness){0};
}

void witness_stop(struct witness *witness) {
    if (!witness->pid)
        return;
    close(witness->socket);
    waitpid(witness->pid, NULL, 0);
    witness->pid = 0;
}

bool witness_saw(const struct witness *witness, int signal_number) {
    bool saw = false;
    if (witness->pid &&
        send(witness->socket, &signal_number, sizeof signal_number, MSG_NOSIGNAL) > 0)
        recv(witness->socket, &saw, sizeof saw, 0);
    return saw;
}
