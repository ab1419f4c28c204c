#include "inject/spool.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "common/spool_writer.h"
#include "inject/lock.h"
#include "inject/settings.h"
#include "inject/table.h"

static struct spool {
    pthread_mutex_t lock;
    struct spool_writer *writer;
    atomic_bool open;
    uint32_t last_ids[128]; /* By record type. */
    struct table strings;
} spool = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Runs `action` with the lock held and `spool.writer` made, unless memory has run out. */
#define WITH_WRITER(action)                                              \
    do {                                                                 \
        LOCK(&spool.lock);                                               \
        if (spool.writer || (spool.writer = spool_writer_create_held())) \
            action;                                                      \
    } while (0)

struct error *spool_open(void) {
    mkdir(settings.spool, 0700);
    struct error *error = NULL;
    WITH_WRITER(
        error = spool_writer_open(spool.writer, settings.spool, settings.process_start_ns, false));
    spool.open = spool.writer && !error;
    return error;
}

bool spool_is_open(void) {
    return atomic_load_explicit(&spool.open, memory_order_relaxed);
}

void spool_put(enum record_type type, const void *fixed, size_t fixed_size, const void *tail,
               size_t tail_size) {
    WITH_WRITER(spool_writer_put(spool.writer, type, fixed, fixed_size, tail, tail_size));
}

static uint32_t define(enum record_type type, const void *fixed, size_t fixed_size,
                       const void *tail, size_t tail_size) {
    struct record_string *record =
        spool_writer_put(spool.writer, type, fixed, fixed_size, tail, tail_size);
    return record->id = ++spool.last_ids[type];
}

uint32_t spool_define(enum record_type type, const void *fixed, size_t fixed_size, const void *tail,
                      size_t tail_size) {
    uint32_t id = 0;
    WITH_WRITER(id = define(type, fixed, fixed_size, tail, tail_size));
    return id;
}

void spool_append(const void *records, size_t size) {
    WITH_WRITER(spool_writer_append(spool.writer, records, size));
}

static uint32_t intern(const char *text) {
    size_t size = strlen(text) + 1;
    uint32_t *known = table_find(&spool.strings, text, size);
    if (known)
        return *known;
    uint32_t id = define(RECORD_STRING, &(struct record_string){0},
                         offsetof(struct record_string, text), text, size);
    if ((known = table_add_cached(&spool.strings, text, size, sizeof id)))
        *known = id;
    return id;
}

uint32_t spool_string(const char *text) {
    uint32_t id = 0;
    if (text)
        WITH_WRITER(id = intern(text));
    return id;
}

void spool_fact(const char *key, const char *value) {
    WITH_WRITER(spool_writer_fact(spool.writer, key, value));
}

void spool_notice(bool makes_incomplete, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    WITH_WRITER(spool_writer_notice(spool.writer, makes_incomplete, text));
}

void spool_loss(enum loss_kind kind, uint64_t count) {
    if (count)
        SPOOL_PUT(RECORD_LOSS, record_loss, .kind = kind, .count = count);
}

void spool_span(enum span_kind kind, uint32_t thread, int64_t start_ns, int64_t end_ns) {
    SPOOL_PUT(RECORD_SPAN, record_span, .kind = kind, .thread = thread, .start_ns = start_ns,
              .end_ns = end_ns);
}

int spool_flush(void) {
    int errnum = 0;
    WITH_WRITER(errnum = spool_writer_flush(spool.writer));
    if (errnum)
        spool.open = false;
    return errnum;
}

/* Another thread may have been halfway through any of it, so nothing is freed. */
void spool_forget(void) {
    if (spool.writer)
        spool_writer_abandon(spool.writer);
    spool = (struct spool){.lock = PTHREAD_MUTEX_INITIALIZER};
}
