#include "inject/thread.h"

#include <sys/prctl.h>

#include "inject/hot.h"
#include "inject/lock.h"
#include "inject/ranges.h"
#include "inject/spool.h"

static struct thread *_Atomic threads;
static pthread_mutex_t drain_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t exit_key;
static pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;

static __thread struct thread *self;
static __thread bool is_internal;

static __attribute__((noinline)) void drain(struct thread *thread) {
    LOCK(&drain_lock);
    size_t end = atomic_load_explicit(&thread->queued, memory_order_acquire);
    for (size_t at = thread->drained, count; at < end; at += count) {
        size_t index = at % THREAD_QUEUE_LENGTH;
        count = end - at < THREAD_QUEUE_LENGTH - index ? end - at : THREAD_QUEUE_LENGTH - index;
        spool_append(&thread->queue[index], count * sizeof thread->queue[0]);
    }
    atomic_store_explicit(&thread->drained, end, memory_order_release);
}

static void on_thread_exit(void *state) {
    struct thread *thread = state;
    ranges_pop_all(thread);
    table_clear(&thread->origins);
    self = NULL;
    LOCK(&thread->range_lock);
    thread->has_exited = true;
    thread_release_if_done(thread);
}

void thread_release_if_done(struct thread *thread) {
    if (!thread->has_exited || thread->range_count)
        return;
    thread->has_exited = false;
    thread->in_use = false;
}

static void create_exit_key(void) {
    pthread_key_create(&exit_key, on_thread_exit);
}

static struct thread *claim(void) {
    THREAD_FOREACH (thread)
        if (!thread->in_use && !atomic_exchange(&thread->in_use, true))
            return thread;
    struct thread *thread = calloc(1, sizeof *thread);
    if (!thread)
        return NULL;
    thread->in_use = true;
    pthread_mutex_init(&thread->range_lock, NULL);
    thread->next = threads;
    while (!atomic_compare_exchange_weak(&threads, &thread->next, thread))
        ;
    return thread;
}

static COLD struct thread *first_use(void) {
    if (is_internal || !(self = claim()))
        return NULL;
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    self->depth = 0;
    self->id = spool_define(RECORD_THREAD, &(struct record_thread){.tid = gettid()},
                            offsetof(struct record_thread, text), name, strlen(name) + 1);
    pthread_once(&exit_key_once, create_exit_key);
    pthread_setspecific(exit_key, self);
    return self;
}

struct thread *thread_self(void) {
    return self ?: first_use();
}

bool thread_is_in_call(void) {
    return self && self->depth > 0;
}

void thread_become_internal(void) {
    is_internal = true;
}

struct thread *thread_first(void) {
    return threads;
}

inline void thread_queue(struct thread *thread, const union queued_record *record) {
    size_t at = atomic_load_explicit(&thread->queued, memory_order_relaxed);
    if (UNLIKELY(at - atomic_load_explicit(&thread->drained, memory_order_acquire) ==
                 THREAD_QUEUE_LENGTH))
        drain(thread);
    thread->queue[at % THREAD_QUEUE_LENGTH] = *record;
    /* The queue has left the cache since it last came round. */
    __builtin_prefetch(&thread->queue[(at + 4) % THREAD_QUEUE_LENGTH], 1);
    atomic_store_explicit(&thread->queued, at + 1, memory_order_release);
}

void thread_drain_all(void) {
    THREAD_FOREACH (thread)
        drain(thread);
}

void thread_forget_all(void) {
    if (self)
        pthread_setspecific(exit_key, NULL);
    self = NULL;
    threads = NULL;
    pthread_mutex_init(&drain_lock, NULL);
}
