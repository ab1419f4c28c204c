#include "inject/lock.h"

#include <signal.h>

static __thread volatile sig_atomic_t depth;

pthread_mutex_t *lock_take(pthread_mutex_t *mutex) {
    depth++;
    pthread_mutex_lock(mutex);
    return mutex;
}

void lock_release_at(pthread_mutex_t *const *mutex) {
    pthread_mutex_unlock(*mutex);
    depth--;
}

bool lock_is_held(void) {
    return depth;
}
