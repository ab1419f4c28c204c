#include "inject/counters/watch.h"

#include <stdatomic.h>
#include <unistd.h>

#include "common/clock.h"
#include "inject/activity.h"

static const int64_t PATIENCE_NS = 100 * NS_PER_MS;
static const uint64_t NOTHING = UINT64_MAX;

static _Atomic uint64_t watched = NOTHING;
static _Atomic int64_t duration_ns;
static _Atomic uint32_t shape;
static atomic_bool written;

void watch_begin(uint32_t correlation) {
    written = false;
    watched = correlation;
}

void watch_cancel(void) {
    watched = NOTHING;
}

/* CUPTI's own thread may be delivering the buffer while the flush returns. */
bool watch_collect(struct counted_launch *launch) {
    int64_t deadline_ns = clock_now_ns() + PATIENCE_NS;
    for (activity_flush(); !written && clock_now_ns() < deadline_ns; activity_flush())
        usleep(200);
    watch_cancel();
    launch->shape = shape;
    launch->duration_ns = duration_ns;
    return written && launch->duration_ns > 0;
}

void watch_inspect(struct record_kernel *record) {
    if (record->correlation != atomic_load_explicit(&watched, memory_order_acquire))
        return;
    record->flags = LAUNCH_COUNTED;
    shape = record->shape;
    duration_ns = record->end_ns - record->start_ns;
}

void watch_record_written(void) {
    written = true;
}
