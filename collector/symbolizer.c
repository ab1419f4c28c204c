#include "collector/symbolizer.h"

#include <pthread.h>

enum { THREAD_STACK_BYTES = 32 << 20 }; /* The demangler recurses. */

struct symbolizer {
    const char *sysroot;
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    VEC(struct location *) queue;
    size_t next;
    bool is_closed;
};

static struct location *take_next(struct symbolizer *symbolizer) {
    pthread_mutex_lock(&symbolizer->lock);
    while (symbolizer->next == symbolizer->queue.count && !symbolizer->is_closed)
        pthread_cond_wait(&symbolizer->changed, &symbolizer->lock);
    struct location *location = symbolizer->next < symbolizer->queue.count
                                    ? symbolizer->queue.items[symbolizer->next++]
                                    : NULL;
    pthread_mutex_unlock(&symbolizer->lock);
    return location;
}

static void *resolve_all(void *context) {
    struct symbolizer *symbolizer = context;
    for (struct location *location; (location = take_next(symbolizer));) {
        if (location->binary)
            binary_resolve(location->binary, symbolizer->sysroot, location->address,
                           &location->frames);
        VEC_FOREACH (frame, &location->frames)
            frame_classify(frame);
    }
    return NULL;
}

struct symbolizer *symbolizer_create(const char *sysroot) {
    struct symbolizer *symbolizer = NEW(struct symbolizer, 1);
    *symbolizer = (struct symbolizer){sysroot, .lock = PTHREAD_MUTEX_INITIALIZER,
                                      .changed = PTHREAD_COND_INITIALIZER};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    symbolizer->has_thread =
        pthread_create(&symbolizer->thread, &attributes, resolve_all, symbolizer) == 0;
    pthread_attr_destroy(&attributes);
    return symbolizer;
}

void symbolizer_destroy(struct symbolizer *symbolizer) {
    if (!symbolizer)
        return;
    pthread_mutex_lock(&symbolizer->lock);
    symbolizer->is_closed = true;
    pthread_cond_signal(&symbolizer->changed);
    pthread_mutex_unlock(&symbolizer->lock);
    if (symbolizer->has_thread)
        pthread_join(symbolizer->thread, NULL);
    else
        resolve_all(symbolizer);
    VEC_FREE(&symbolizer->queue);
    free(symbolizer);
}

void symbolizer_add(struct symbolizer *symbolizer, struct location *location) {
    pthread_mutex_lock(&symbolizer->lock);
    *VEC_ADD(&symbolizer->queue) = location;
    pthread_cond_signal(&symbolizer->changed);
    pthread_mutex_unlock(&symbolizer->lock);
}
