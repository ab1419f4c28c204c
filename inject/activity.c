#include "inject/activity.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "common/clock.h"
#include "gpu/cupti.h"
#include "gpu/unified_records.h"
#include "inject/activity_records.h"
#include "inject/audit.h"
#include "inject/lock.h"
#include "inject/spool.h"
#include "inject/thread.h"

/* A client that replaces another's buffer callbacks gets that one's buffers too. So ours come from
 * the heap, where it may free them, and have a size that tells them from its own. */
enum { BUFFER_BYTES = (1 << 20) - 72 };
enum { POOL_BUFFERS = 32, STUCK_BUFFERS = 128, BACK_OFF_DIVISOR = 8 };
static const int64_t STUCK_NS = 10 * NS_PER_S;

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static uint8_t *pool[POOL_BUFFERS]; /* Zeroed. */
static size_t pooled;
static atomic_int lent;
static _Atomic int64_t last_delivery_ns;

static bool started;
static atomic_bool tracing, fully_tracing, unified_ready;
static struct error *_Atomic unified_error;

static uint8_t *take_pooled(void) {
    LOCK(&pool_lock);
    return pooled ? pool[--pooled] : NULL;
}

static bool give_to_pool(uint8_t *buffer) {
    LOCK(&pool_lock);
    if (pooled == POOL_BUFFERS)
        return false;
    pool[pooled++] = buffer;
    return true;
}

/* Each thread that launches takes a buffer in each tick, and may fill little of it. calloc would
 * touch all of a reused block, where this leaves its pages out of memory until they are written. */
static uint8_t *new_buffer(void) {
    size_t page = (size_t)getpagesize(), whole = BUFFER_BYTES / page * page;
    void *buffer;
    if (posix_memalign(&buffer, page, BUFFER_BYTES))
        return NULL;
    size_t cleared = madvise(buffer, whole, MADV_DONTNEED) ? 0 : whole; /* Locked memory stays. */
    memset((char *)buffer + cleared, 0, BUFFER_BYTES - cleared);
    return buffer;
}

static void CUPTIAPI on_buffer_requested(uint8_t **buffer, size_t *size, size_t *max_records) {
    *buffer = take_pooled() ?: new_buffer();
    *size = *buffer ? BUFFER_BYTES : 0;
    *max_records = 0;
    lent += *buffer != NULL;
}

static void count_dropped(void) {
    size_t dropped = 0;
    cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped);
    spool_loss(LOSS_DROPPED, dropped);
    audit_records_dropped(dropped);
}

static void CUPTIAPI on_buffer_completed(CUcontext context, uint32_t stream, uint8_t *buffer,
                                         size_t size, size_t used) {
    (void)context, (void)stream;
    if (!buffer)
        return;
    if (spool_is_open()) {
        thread_drain_all();
        activity_records_convert(buffer, used);
        count_dropped();
    }
    last_delivery_ns = clock_now_ns();
    if (size != BUFFER_BYTES)
        return;
    lent--;
    memset(buffer, 0, used);
    if (!give_to_pool(buffer))
        free(buffer);
}

struct error *activity_start(void) {
    started = true;
    last_delivery_ns = clock_now_ns();
    cupti.ActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &(size_t){1},
                               &(uint8_t){1});
    return CUPTI_CALL(ActivityRegisterCallbacks, on_buffer_requested, on_buffer_completed);
}

static void switch_kind(CUpti_ActivityKind kind, bool on, const char *what) {
    if (!started)
        return;
    CLEANUP(error_destroy_at)
    struct error *error = on ? CUPTI_CALL(ActivityEnable, kind) : CUPTI_CALL(ActivityDisable, kind);
    if (error && on && what)
        spool_notice(true, "%s were not recorded: %s.", what, error->message);
}

void activity_pause_kernels(bool pause) {
    switch_kind(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, tracing && !pause, "Kernels");
}

void activity_trace(bool on) {
    fully_tracing = false;
    tracing = on;
    activity_pause_kernels(false);
    switch_kind(CUPTI_ACTIVITY_KIND_MEMCPY, on, "Copies");
    switch_kind(CUPTI_ACTIVITY_KIND_MEMCPY2, on, "Peer copies");
    switch_kind(CUPTI_ACTIVITY_KIND_MEMSET, on, "Memsets");
    switch_kind(CUPTI_ACTIVITY_KIND_OVERHEAD, on, NULL);
    fully_tracing = on && started;
}

bool activity_is_tracing(void) {
    return fully_tracing;
}

bool activity_is_started(void) {
    return started;
}

/* Those of unified memory stay on; records outside the window are left out. */
void activity_context_created(void) {
    if (started && !atomic_exchange(&unified_ready, true))
        unified_error = unified_records_start();
}

void activity_expect_unified(void) {
    CLEANUP(error_destroy_at) struct error *error = atomic_exchange(&unified_error, NULL);
    if (!error)
        return;
    spool_notice(false, "Page faults and migrations were not recorded: %s.", error->message);
    spool_fact("unified_memory", "unavailable");
}

void activity_flush(void) {
    if (started)
        cupti.ActivityFlushAll(0);
}

bool activity_is_drained(void) {
    return lent == 0;
}

void activity_flush_forced(void) {
    if (!started)
        return;
    cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    count_dropped();
}

/* Each flush retires the buffers in use, however empty. Behind a long kernel they pile up, so then
 * flushes grow rarer, and it takes full buffers to reach the limit. */
void activity_tick(void) {
    static int64_t flushed_ns, piling_since_ns;
    int64_t now_ns = clock_now_ns();
    if (lent <= POOL_BUFFERS || last_delivery_ns > piling_since_ns)
        piling_since_ns = now_ns;
    if (now_ns - flushed_ns < (now_ns - piling_since_ns) / BACK_OFF_DIVISOR)
        return;
    flushed_ns = now_ns;
    activity_flush();
    if (lent > STUCK_BUFFERS && clock_now_ns() - last_delivery_ns > STUCK_NS)
        activity_flush_forced();
}
