#include "inject/ranges.h"

#include "common/clock.h"
#include "inject/lock.h"
#include "inject/settings.h"
#include "inject/spool.h"
#include "inject/thread.h"
#include "inject/window.h"

/* Until CUDA starts, records wait in memory, and it may never start. */
enum { MAX_RANGES_BEFORE_CUDA = 100000 };

static pthread_mutex_t paths_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table paths; /* By parent and name. */
static _Atomic uint64_t last_handle, early_ranges, left_out;
static bool stopped;

static uint32_t find_path(uint32_t parent, uint32_t name) {
    uint32_t key[] = {parent, name};
    LOCK(&paths_lock);
    uint32_t *known = table_find(&paths, key, sizeof key);
    if (known)
        return *known;
    uint32_t id =
        SPOOL_DEFINE(RECORD_RANGE_PATH, record_range_path, .parent = parent, .name = name);
    if ((known = table_add_cached(&paths, key, sizeof key, sizeof id)))
        *known = id;
    return id;
}

/* Sets the paths of the ranges from `first` on, and what launches read. */
static void renest(struct thread *thread, size_t first) {
    uint32_t path = 0;
    bool chosen = false;
    for (size_t i = 0; i < thread->range_count; i++) {
        struct open_range *range = &thread->ranges[i];
        if (i >= first && range->name)
            range->path = find_path(path, range->name);
        path = range->path ?: path;
        chosen |= range->chosen;
    }
    atomic_store_explicit(&thread->range_path, path, memory_order_relaxed);
    atomic_store_explicit(&thread->in_chosen_range, chosen, memory_order_relaxed);
}

/* The string id of a range's name, or 0 if the range is not to be recorded. */
static uint32_t name_id(const char *name) {
    if (spool_is_open() || early_ranges++ < MAX_RANGES_BEFORE_CUDA)
        return spool_string(name);
    left_out++;
    return 0;
}

static void write_range(const struct thread *owner, const struct open_range *range,
                        int64_t end_ns) {
    if (!range->path || !window_touches(range->start_ns))
        return;
    union queued_record record = {.range = {RECORD_HEADER(RECORD_RANGE, record_range), owner->id,
                                            range->path, .start_ns = range->start_ns,
                                            .end_ns = end_ns}};
    struct thread *caller = thread_self();
    if (caller)
        thread_queue(caller, &record);
    else
        spool_append(&record, sizeof record);
}

static void end_range(struct thread *thread, size_t index, int64_t end_ns) {
    struct open_range *range = &thread->ranges[index];
    write_range(thread, range, end_ns);
    memmove(range, range + 1, (--thread->range_count - index) * sizeof *range);
    renest(thread, index);
}

static int depth_in(const struct thread *thread, const void *domain) {
    int depth = (int)thread->ranges_too_deep;
    for (size_t i = 0; i < thread->range_count; i++)
        depth += thread->ranges[i].domain == domain;
    return depth;
}

static int open_range(const void *domain, uint64_t handle, const char *name) {
    struct thread *thread = stopped ? NULL : thread_self();
    if (!thread)
        return 0;
    LOCK(&thread->range_lock);
    int depth = depth_in(thread, domain);
    if (thread->range_count == THREAD_MAX_RANGES) {
        thread->ranges_too_deep += domain != NULL;
        left_out++;
        return depth;
    }
    struct open_range *range = &thread->ranges[thread->range_count++];
    *range = (struct open_range){domain, handle, name_id(name),
                                 .chosen = settings.range && strcmp(name, settings.range) == 0};
    renest(thread, thread->range_count - 1);
    range->start_ns = clock_now_ns();
    return depth;
}

int ranges_push(const void *domain, const char *name) {
    return open_range(domain, 0, name);
}

int ranges_pop(const void *domain) {
    int64_t now_ns = clock_now_ns();
    struct thread *thread = stopped ? NULL : thread_self();
    if (!thread)
        return 0;
    LOCK(&thread->range_lock);
    if (thread->ranges_too_deep) {
        thread->ranges_too_deep--;
        return depth_in(thread, domain);
    }
    for (size_t i = thread->range_count; i-- > 0;) {
        if (thread->ranges[i].domain == domain) {
            end_range(thread, i, now_ns);
            return depth_in(thread, domain);
        }
    }
    return -1;
}

uint64_t ranges_start(const char *name) {
    uint64_t handle = ++last_handle;
    open_range(NULL, handle, name);
    return handle;
}

static bool end_on(struct thread *thread, uint64_t handle, int64_t now_ns) {
    LOCK(&thread->range_lock);
    for (size_t i = thread->range_count; i-- > 0;) {
        if (thread->ranges[i].handle == handle) {
            end_range(thread, i, now_ns);
            thread_release_if_done(thread);
            return true;
        }
    }
    return false;
}

void ranges_end(uint64_t handle) {
    int64_t now_ns = clock_now_ns();
    THREAD_FOREACH (thread)
        if (!handle || end_on(thread, handle, now_ns))
            return;
}

void ranges_mark(const char *name) {
    struct thread *thread = stopped ? NULL : thread_self();
    uint32_t id = thread ? name_id(name) : 0;
    if (!id)
        return;
    struct open_range mark = {.path = find_path(thread->range_path, id),
                              .start_ns = clock_now_ns()};
    write_range(thread, &mark, mark.start_ns);
}

void ranges_pop_all(struct thread *thread) {
    int64_t now_ns = clock_now_ns();
    LOCK(&thread->range_lock);
    thread->ranges_too_deep = 0;
    for (size_t i = thread->range_count; i-- > 0;)
        if (thread->ranges[i].domain)
            end_range(thread, i, now_ns);
}

void ranges_end_all(void) {
    int64_t now_ns = clock_now_ns();
    THREAD_FOREACH (thread) {
        LOCK(&thread->range_lock);
        /* They stay on the stack, unnamed, since the program may live on to pop them. */
        for (size_t i = thread->range_count; i-- > 0;) {
            write_range(thread, &thread->ranges[i], now_ns);
            thread->ranges[i].name = thread->ranges[i].path = 0;
        }
    }
    uint64_t count = atomic_exchange(&left_out, 0);
    spool_loss(LOSS_DROPPED, count);
    if (count)
        spool_notice(false,
                     "Some NVTX ranges were left out: a thread can have %d open at once, and "
                     "%d are kept from before CUDA starts.",
                     THREAD_MAX_RANGES, MAX_RANGES_BEFORE_CUDA);
}

void ranges_stop(void) {
    stopped = true;
}

void ranges_forget(void) {
    pthread_mutex_init(&paths_lock, NULL);
    paths = (struct table){0};
    early_ranges = left_out = 0;
}
