/* Runs work. There is no device thread: whoever looks at a device first brings it up to date. */
#include <string.h>
#include <utlist.h>

#include "tests/double/driver/driver.h"

enum { QUEUE_DEPTH = 1024, POLL_US = 50 };

struct queued {
    struct work work;
    uint64_t number;
    int64_t submit_ns;
    struct queued *prev, *next;
};

pthread_mutex_t device_lock = PTHREAD_MUTEX_INITIALIZER;

static struct CUstream_st streams[256];
static size_t stream_count;
static uint64_t submitted;
/* A counted launch has the devices to itself: other launches wait until it has ended. */
static pthread_mutex_t launch_lock = PTHREAD_MUTEX_INITIALIZER;

#define EACH_STREAM(stream, owner)                                             \
    for (CUstream stream = streams; stream < streams + stream_count; stream++) \
        if (stream->context && (!(owner) || stream->context == (owner)))

CUstream stream_create(CUcontext context, bool is_blocking) {
    HOLD(&device_lock);
    require(stream_count < COUNT_OF(streams), "too many streams");
    streams[stream_count] = (struct CUstream_st){context, 7 + stream_count, false, is_blocking};
    return &streams[stream_count++];
}

CUstream stream_resolve(CUstream handle) {
    static _Thread_local CUstream per_thread[MAX_DEVICES];
    CUcontext context = current_context();
    if (handle == CU_STREAM_PER_THREAD) {
        CUstream *own = &per_thread[context->device];
        return *own && (*own)->context ? *own : (*own = stream_create(context, true));
    }
    if (handle && handle != CU_STREAM_LEGACY)
        return handle;
    HOLD(&device_lock);
    EACH_STREAM(stream, context) {
        if (stream->is_legacy)
            return stream;
    }
    require(false, "a default stream needs a context");
    return streams;
}

uint32_t double_stream_id(CUstream handle) {
    return stream_resolve(handle)->id;
}

bool context_is_capturing(CUcontext context) {
    HOLD(&device_lock);
    EACH_STREAM(stream, context) {
        if (stream->capture)
            return true;
    }
    return false;
}

void double_invalidate_captures(CUcontext context) {
    HOLD(&device_lock);
    EACH_STREAM(stream, context) {
        stream->capture_invalid |= stream->capture != NULL;
    }
}

static void dequeue(CUstream stream) {
    struct queued *head = stream->queue;
    DL_DELETE(stream->queue, head);
    stream->queued--;
    free(head);
}

void context_destroy_streams(CUcontext context) {
    HOLD(&device_lock);
    EACH_STREAM(stream, context) {
        for (; stream->queue; dequeue(stream))
            if (stream->queue->work.record)
                tool->abandon(&stream->queue->work);
        stream->context = NULL;
    }
}

/* 0 while earlier work is in the way. The legacy stream and blocking ones wait for each other. */
static int64_t earliest_start(CUstream stream) {
    int64_t start = stream->queue->submit_ns;
    EACH_STREAM(other, stream->context) {
        if (other != stream &&
            !(stream->is_blocking && other->is_blocking && (stream->is_legacy || other->is_legacy)))
            continue;
        if (other->queue && other->queue->number < stream->queue->number)
            return 0;
        if (other->free_ns > start)
            start = other->free_ns;
    }
    return start;
}

static void begin(struct work *work) {
    fault_in(work);
    if (work->kind == WORK_COPY && work->data)
        memmove((void *)work->data, (void *)work->source, work->bytes);
    else if (work->kind == WORK_SET)
        memset((void *)work->data, 0, work->bytes);
    else if (work->kind == WORK_KERNEL && work->kernel->action == DOUBLE_ADD_ONE)
        ++*(_Atomic int *)work->data;
    else if (work->kind == WORK_KERNEL && work->kernel->action == DOUBLE_FAULT)
        work->context->sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
    if (work->kind != WORK_KERNEL || work->kernel->action != DOUBLE_WAIT)
        work->end_ns = work->start_ns + work->duration_ns;
}

static void poll_waiting_kernel(struct work *work, int64_t now, bool just_begun) {
    _Atomic int *words = (_Atomic int *)work->data;
    if (words[0])
        words[0]--;
    else if (now > work->start_ns + DOUBLE_WAIT_LIMIT_MS * NS_PER_MS)
        words[1] = 1;
    else
        return;
    work->end_ns = (just_begun ? work->start_ns : now) + work->duration_ns;
}

/* Returns whether anything happened. */
static bool step(CUstream stream, int64_t now) {
    struct work *work = &stream->queue->work;
    bool begins = !work->start_ns && (work->start_ns = earliest_start(stream));
    if (begins)
        begin(work);
    if (work->start_ns && !work->end_ns)
        poll_waiting_kernel(work, now, begins);
    if (!work->end_ns || work->end_ns > now || work->context->sticky_error)
        return begins;
    stream->free_ns = work->end_ns;
    if (tool && work->record)
        tool->finish(work);
    dequeue(stream);
    return true;
}

void double_advance(void) {
    HOLD(&device_lock);
    int64_t now = clock_now_ns();
    for (bool moved = true; moved;) {
        moved = false;
        EACH_STREAM(stream, NULL) {
            while (stream->queue && !stream->context->sticky_error && step(stream, now))
                moved = true;
        }
    }
}

uint64_t work_submitted(void) {
    HOLD(&device_lock);
    return submitted;
}

CUresult work_query(CUcontext context, CUstream only, uint64_t up_to) {
    double_advance();
    HOLD(&device_lock);
    if (context->sticky_error)
        return context->sticky_error;
    EACH_STREAM(stream, context) {
        if ((!only || stream == only) && stream->queue && stream->queue->number <= up_to)
            return CUDA_ERROR_NOT_READY;
    }
    return CUDA_SUCCESS;
}

CUresult work_wait(CUcontext context, CUstream stream, uint64_t up_to) {
    CUresult result;
    while ((result = work_query(context, stream, up_to)) == CUDA_ERROR_NOT_READY)
        usleep(POLL_US);
    return result;
}

CUresult double_wait_idle(CUcontext context) {
    return work_wait(context, NULL, work_submitted());
}

/* Returns whether the queue is full. */
static bool enqueue(CUstream stream, const struct work *work) {
    struct queued *item = malloc(sizeof *item);
    require(item, "out of memory");
    HOLD(&device_lock);
    *item = (struct queued){*work, ++submitted, clock_now_ns()};
    DL_APPEND(stream->queue, item);
    return ++stream->queued >= QUEUE_DEPTH;
}

/* Replay restores the device's own memory between runs, and no other. Managed memory moves. */
static void repeat_effects(struct work work, int runs) {
    HOLD(&device_lock);
    struct block *block = block_at(work.data);
    if (!block || block->kind == CUPTI_ACTIVITY_MEMORY_KIND_DEVICE)
        return;
    for (work.start_ns = clock_now_ns(); runs > 1; runs--) {
        block->on_device = false;
        begin(&work);
    }
}

static void run_counted(CUstream stream, struct work work, struct counting counting) {
    double_wait_idle(work.context);
    repeat_effects(work, counting.runs);
    usleep(counting.cost_ns / NS_PER_US);
    enqueue(stream, &work);
    double_wait_idle(work.context);
}

CUresult stream_submit(CUstream handle, struct work work) {
    CUstream stream = stream_resolve(handle);
    if (stream->context->sticky_error)
        return stream->context->sticky_error;
    if (stream->capture) {
        require(stream->capture->count < COUNT_OF(stream->capture->nodes), "too many nodes");
        stream->capture->nodes[stream->capture->count++] = work;
        return CUDA_SUCCESS;
    }
    work.context = stream->context;
    work.stream = stream->id;
    work.correlation = current_correlation;
    if (tool)
        tool->submit(&work);
    HOLD(&launch_lock);
    struct counting counting = {0};
    if (tool && work.kind == WORK_KERNEL)
        counting = tool->count(&work);
    if (counting.runs)
        run_counted(stream, work, counting);
    else if (enqueue(stream, &work))
        work_wait(work.context, stream, work_submitted() - QUEUE_DEPTH / 2);
    if (!work.graph)
        double_advance();
    return CUDA_SUCCESS;
}
