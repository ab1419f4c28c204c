/* Puts inject/python.h within reach of ctypes. It is named like PyTorch's library, and has the one
 * function of it that the walker uses. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "common/cleanup.h"
#include "inject/python.h"

#pragma GCC visibility push(default)
int graph_task(void) __asm__("_ZN5torch8autograd25get_current_graph_task_idEv");
const char *probe_start(void);
const char *probe_stack(size_t capacity, void *owner);
const char *probe_backward(int task, void (*node)(void));
void probe_spin(long times);
void probe_spin_as_autograd(void);
#pragma GCC visibility pop

struct pass {
    void (*node)(void);
    char *text;
};

enum { TEXT_BYTES = 1 << 16 };
static _Thread_local char text[TEXT_BYTES];
static _Thread_local int this_task = -1;

int graph_task(void) {
    return this_task;
}

const char *probe_start(void) {
    return python_start();
}

/* The waiter, then a line for each frame: file, function, line and identity, between tabs. */
const char *probe_stack(size_t capacity, void *owner) {
    struct python_frame frames[256];
    void *waiter;
    size_t count = python_frames(frames, capacity, owner, &waiter);
    CLEANUP(fclose_at) FILE *out = fmemopen(text, sizeof text, "w");
    fprintf(out, "%zu", (size_t)waiter);
    for (size_t i = 0; i < count; i++) {
        struct python_location at;
        if (python_locate(&frames[i], &at))
            fprintf(out, "\n%s\t%s\t%u\t%zx:%x:%x", at.file, at.function, at.line, frames[i].code,
                    frames[i].instruction, frames[i].stamp);
    }
    return text;
}

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct pass *pass;
    int task;
} engine = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static void *run_engine(void *unused) {
    pthread_setname_np(pthread_self(), "pt_autograd_0");
    pthread_mutex_lock(&engine.lock);
    for (;;) {
        while (!engine.pass)
            pthread_cond_wait(&engine.changed, &engine.lock);
        this_task = engine.task;
        if (engine.pass->node)
            engine.pass->node();
        memcpy(engine.pass->text, probe_stack(256, NULL), TEXT_BYTES);
        engine.pass = NULL;
        pthread_cond_broadcast(&engine.changed);
    }
    return unused;
}

static void start_engine(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, run_engine, NULL);
}

/* Waits while the autograd thread runs `node`, if any, and then takes its stack. */
const char *probe_backward(int task, void (*node)(void)) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_engine);
    struct pass pass = {node, text};
    pthread_mutex_lock(&engine.lock);
    engine.task = task;
    engine.pass = &pass;
    pthread_cond_broadcast(&engine.changed);
    while (engine.pass)
        pthread_cond_wait(&engine.changed, &engine.lock);
    pthread_mutex_unlock(&engine.lock);
    return text;
}

/* For ever if `times` is negative. */
void probe_spin(long times) {
    struct python_frame frames[64];
    void *waiter;
    while (times < 0 || times--)
        python_frames(frames, COUNT_OF(frames), NULL, &waiter);
}

/* Reads the stacks of threads that do not wait for it. */
void probe_spin_as_autograd(void) {
    pthread_setname_np(pthread_self(), "pt_autograd_1");
    for (;;)
        probe_stack(64, NULL);
}
