#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "common/cleanup.h"

pthread_mutex_t *lock_take(pthread_mutex_t *mutex);
void lock_release_at(pthread_mutex_t *const *mutex);

/* Whether the calling thread is in a LOCK's scope, as it can be under a signal handler. */
bool lock_is_held(void);

/* Holds a mutex until the end of the scope. Never call CUPTI or the driver in such a scope. */
#define LOCK(mutex) \
    CLEANUP(lock_release_at) __attribute__((unused)) pthread_mutex_t *const held = lock_take(mutex)
