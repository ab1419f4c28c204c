/* Activity buffers. Each thread fills its own, so records arrive out of order. A buffer is retired
 * when it is full or at a flush, and retired ones are delivered in order, by a worker thread or by
 * a flush. One unfinished record holds back its buffer and all later ones, except from a forced
 * flush, which delivers that record without times. */
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <utlist.h>

#include "tests/double/cupti/inside.h"

struct buffer {
    uint8_t *bytes; /* NULL once delivered. */
    size_t size, used, unfinished, abandoned;
    pid_t filler;
    struct buffer *prev, *next;
};

struct pending {
    struct buffer *buffer;
    size_t offset;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t delivery_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t filled = PTHREAD_COND_INITIALIZER;
static struct buffer *filling, *retired;
static _Atomic CUpti_BuffersCallbackRequestFunc request;
static _Atomic CUpti_BuffersCallbackCompleteFunc complete;
static atomic_bool enabled[CUPTI_ACTIVITY_KIND_COUNT], promised_zeros;
static atomic_size_t dropped;
static bool full_one_waits;
static pid_t owner;

bool kind_is_enabled(CUpti_ActivityKind kind) {
    return enabled[kind];
}

void record_drop(void) {
    dropped++;
}

static pid_t this_thread(void) {
    static _Thread_local pid_t id;
    return id ?: (id = gettid());
}

static void retire(struct buffer *buffer) {
    DL_DELETE(filling, buffer);
    DL_APPEND(retired, buffer);
}

static struct pending *append(const void *record, size_t size) {
    HOLD(&lock);
    struct buffer *buffer;
    DL_SEARCH_SCALAR(filling, buffer, filler, this_thread());
    if (!buffer)
        return NULL;
    if (buffer->used + size > buffer->size) {
        retire(buffer);
        full_one_waits = true;
        pthread_cond_signal(&filled);
        return NULL;
    }
    static const uint8_t zeros[512];
    require(!promised_zeros || !memcmp(buffer->bytes + buffer->used, zeros, size),
            "a buffer was not zeroed as promised");
    struct pending *pending = malloc(sizeof *pending);
    require(pending, "out of memory");
    *pending = (struct pending){buffer, buffer->used};
    memcpy(buffer->bytes + buffer->used, record, size);
    buffer->used += size;
    buffer->unfinished++;
    return pending;
}

static bool add_buffer(void) {
    struct buffer model = {.filler = this_thread()};
    size_t max_records;
    if (request)
        AT_PLACE(IN_BUFFER_CALLBACK, request(&model.bytes, &model.size, &max_records));
    if (!model.bytes || !model.size)
        return false;
    struct buffer *buffer = malloc(sizeof *buffer);
    require(buffer && (uintptr_t)model.bytes % 8 == 0, "a buffer must be aligned to 8 bytes");
    *buffer = model;
    HOLD(&lock);
    DL_APPEND(filling, buffer);
    return true;
}

struct pending *record_begin(const void *record) {
    size_t size = record_size(((const CUpti_Activity *)record)->kind);
    struct pending *pending;
    while (!(pending = append(record, size)))
        if (!add_buffer()) {
            record_drop();
            break;
        }
    return pending;
}

static void release(struct pending *pending) {
    struct buffer *buffer = pending->buffer;
    free(pending);
    if (--buffer->unfinished)
        return;
    if (!buffer->bytes)
        free(buffer);
    else if (full_one_waits && buffer == retired)
        pthread_cond_signal(&filled);
}

void record_complete(struct pending *pending, size_t offset, uint64_t start, uint64_t end) {
    HOLD(&lock);
    if (pending->buffer->bytes)
        memcpy(pending->buffer->bytes + pending->offset + offset, (uint64_t[]){start, end}, 16);
    release(pending);
}

void record_abandon(struct pending *pending) {
    HOLD(&lock);
    pending->buffer->abandoned++;
    release(pending);
}

static bool next_is_finished(void) {
    return retired && !retired->unfinished && !retired->abandoned;
}

static struct buffer take_next(bool forced) {
    HOLD(&lock);
    struct buffer *buffer = retired;
    full_one_waits &= buffer != NULL;
    if (!buffer || !(forced || next_is_finished()))
        return (struct buffer){0};
    DL_DELETE(retired, buffer);
    struct buffer taken = *buffer;
    buffer->bytes = NULL;
    if (!buffer->unfinished)
        free(buffer);
    return taken;
}

/* Returns how many are retired. */
static size_t retire_all(void) {
    HOLD(&lock);
    while (filling)
        retire(filling);
    size_t count;
    struct buffer *buffer;
    DL_COUNT(retired, buffer, count);
    return count;
}

static void deliver(size_t most, bool forced) {
    HOLD(&delivery_lock);
    for (struct buffer buffer; most && (buffer = take_next(forced)).bytes; most--)
        AT_PLACE(IN_BUFFER_CALLBACK, complete(NULL, 0, buffer.bytes, buffer.size, buffer.used));
}

static void *run_worker(void *unused) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (;;) {
        pthread_mutex_lock(&lock);
        while (!full_one_waits || !next_is_finished())
            pthread_cond_wait(&filled, &lock);
        pthread_mutex_unlock(&lock);
        deliver(2, false);
    }
    return unused;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc on_request,
                                           CUpti_BuffersCallbackCompleteFunc on_complete) {
    complete = on_complete;
    request = on_request;
    if (!owner) {
        owner = getpid();
        pthread_t worker;
        require(!pthread_create(&worker, NULL, run_worker, NULL), "no worker thread");
    }
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
    if (!complete)
        return CUPTI_ERROR_INVALID_OPERATION;
    require(place != IN_BUFFER_CALLBACK && place != IN_RESOURCE_CALLBACK,
            "a flush in a buffer or resource callback deadlocks");
    require(owner == getpid(), "a flush in a forked child hangs");
    double_advance();
    unified_drain();
    deliver(retire_all(), flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t size, CUpti_Activity **record) {
    uint8_t *next = *record ? (uint8_t *)*record + record_size((*record)->kind) : buffer;
    if (next >= buffer + size)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)next;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count) {
    *count = context || stream ? 0 : atomic_exchange(&dropped, 0);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    if (!record_size(kind))
        return CUPTI_ERROR_INVALID_KIND;
    enabled[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    enabled[kind] = false;
    return CUPTI_SUCCESS;
}

// NOLINTNEXTLINE(readability-non-const-parameter): CUPTI's signature.
CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, size_t *size,
                                      void *value) {
    if (attribute != CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER)
        return CUPTI_SUCCESS;
    if (*size < sizeof(uint8_t))
        return CUPTI_ERROR_PARAMETER_SIZE_NOT_SUFFICIENT;
    promised_zeros = *(uint8_t *)value;
    return CUPTI_SUCCESS;
}

/* Forgets all clients, whoever calls it. */
CUptiResult cuptiFinalize(void) {
    for (size_t kind = 0; kind < COUNT_OF(enabled); kind++)
        enabled[kind] = false;
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    request = NULL;
    forget_subscriber();
    return CUPTI_SUCCESS;
}

void double_fatal_error(void) {
    CUpti_StateData state = {.notification = {CUPTI_ERROR_OUT_OF_MEMORY, "out of device memory"}};
    notify_subscriber(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &state);
    cuptiFinalize();
}
