/* Finishes LAUNCHES kernels, then ends in the way that its argument names. */
#include "support.h"
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { LAUNCHES = 1000, MAY_BE_LOST_US = 250000 };
enum { RETURN, EXIT, QUICK_EXIT, EXEC, RESET, FORK, SEGFAULT, ABORT, TERM, KILL, FAULT, HANG };

COUNTING_KERNEL(work)
COUNTING_KERNEL(write_to_nowhere)

static int do_work(void) {
    unsigned *counter = new_counters(1);
    for (int i = 0; i < LAUNCHES; i++)
        work<<<1, 32>>>(counter);
    return verdict(read_counter(counter) == LAUNCHES);
}

/* One child that starts CUDA for itself, and one that inherits it and must record nothing. */
static int fork_around_work(void) {
    if (!fork())
        exit(do_work());
    int failed = do_work(), status;
    if (!fork())
        _exit(EXIT_SUCCESS);
    while (wait(&status) > 0)
        failed |= status;
    return failed != 0;
}

int main(int argc, char **argv) {
    int ending = choose_variant(argc, argv,
                                {"return", "exit", "_exit", "exec", "reset", "fork", "segfault",
                                 "abort", "sigterm", "sigkill", "fault", "hang"});
    struct rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    if (ending == FORK)
        return fork_around_work();
    int status = do_work();
    if (ending >= SEGFAULT)
        usleep(MAY_BE_LOST_US);
    switch (ending) {
    case EXIT:
        exit(3);
    case QUICK_EXIT:
        _exit(4);
    case EXEC:
        return execl(argv[0], argv[0], "return", (char *)NULL);
    case RESET:
        CHECK(cudaDeviceReset());
        return do_work();
    case SEGFAULT:
        return raise(SIGSEGV);
    case ABORT:
        abort();
    case TERM:
        return raise(SIGTERM);
    case KILL:
        return raise(SIGKILL);
    case FAULT:
        write_to_nowhere<<<1, 32>>>(NULL);
        return cudaDeviceSynchronize() == cudaSuccess ? 0 : 5;
    case HANG:
        puts("waiting to be killed");
        fflush(stdout);
        return sleep(60);
    }
    return status;
}
