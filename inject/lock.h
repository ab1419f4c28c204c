#pragma once

#include <pthread.h>

#include "common/cleanup.h"

static inline void unlock_at(pthread_mutex_t *const *mutex) {
    pthread_mutex_unlock(*mutex);
}

/* Holds a mutex until the end of the scope. Never call CUPTI or the driver in such a scope. */
#define LOCK(mutex)    \
    CLEANUP(unlock_at) \
    __attribute__((unused)) pthread_mutex_t *const held = (pthread_mutex_lock(mutex), (mutex))
