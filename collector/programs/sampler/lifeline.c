#include "collector/programs/sampler/lifeline.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "collector/sampler_launch.h"
#include "common/clock.h"
#include "common/gpu_uuid.h"

static sem_t news;
static atomic_bool has_ended, has_wanted;
static struct gpu_uuid_text wanted;

static void set_wanted(const char *gpu) {
    snprintf(wanted.text, sizeof wanted.text, "%.*s", (int)sizeof wanted.text - 1, gpu);
    has_wanted = true;
}

static void *watch(void *unused) {
    struct gpu_uuid_text told = {""};
    while (read(STDIN_FILENO, told.text, sizeof told.text) == sizeof told.text && !has_wanted) {
        set_wanted(told.text);
        sem_post(&news);
    }
    has_ended = true;
    sem_post(&news);
    alarm(SAMPLER_GRACE_SECONDS);
    return unused;
}

void lifeline_start(const char *gpu) {
    if (gpu)
        set_wanted(gpu);
    sem_init(&news, 0, 0);
    pthread_t thread;
    if (pthread_create(&thread, NULL, watch, NULL) == 0)
        pthread_detach(thread);
    else
        has_ended = true;
}

static void say_ready(void) {
    static bool has_said;
    if (!has_said)
        send(STDIN_FILENO, "", 1, MSG_NOSIGNAL);
    has_said = true;
}

bool lifeline_goes_on(const char *gpu, int64_t deadline_ns) {
    say_ready();
    struct timespec deadline = {deadline_ns / NS_PER_S, deadline_ns % NS_PER_S};
    if (!has_ended)
        sem_clockwait(&news, CLOCK_MONOTONIC, &deadline);
    return !has_ended && strcmp(lifeline_wanted_gpu() ?: gpu, gpu) == 0;
}

const char *lifeline_wanted_gpu(void) {
    return has_wanted ? wanted.text : NULL;
}

const char *lifeline_await_gpu(void) {
    say_ready();
    while (!has_wanted && !has_ended)
        sem_wait(&news);
    return lifeline_wanted_gpu();
}
