#include "analyzer/sweep/lane.h"

#include "analyzer/amount.h"

/* Host time between two calls up to this is the cost of issuing the second, and more is work of its
 * own. A framework spends tens of microseconds on an operator, and runs some that launch nothing.
 */
#define NATIVE_ISSUE_NS 50000
#define INTERPRETED_ISSUE_NS 1000000
/* A host that is back this soon, against the length of the work, was waiting by polling. */
#define POLLING_RATIO 100

void lane_clear(struct lane *lane) {
    VEC_FREE(&lane->blind_spells);
    VEC_FREE(&lane->lost_calls);
}

void lane_add_window(struct lane *lane, int64_t start_ns, int64_t end_ns) {
    if (!lane->blind_spells.count)
        *VEC_ADD(&lane->blind_spells) = (struct blind_spell){0, AMOUNT_MAX};
    struct blind_spell *last = &lane->blind_spells.items[lane->blind_spells.count - 1];
    if (start_ns <= last->start_ns) {
        last->start_ns = most(last->start_ns, end_ns);
    } else if (end_ns > start_ns) {
        last->end_ns = start_ns;
        *VEC_ADD(&lane->blind_spells) = (struct blind_spell){end_ns, AMOUNT_MAX};
    }
}

static void spend_busy(struct lane *lane, int64_t until_ns) {
    bool kernel = lane->kernels.until_ns > lane->now_ns;
    bool copy = lane->copies.until_ns > lane->now_ns;
    if (kernel)
        until_ns = least(until_ns, lane->kernels.until_ns);
    if (copy)
        until_ns = least(until_ns, lane->copies.until_ns);
    int64_t ns = until_ns - lane->now_ns;
    lane->split.part_ns[!copy ? TIME_KERNELS : kernel ? TIME_OVERLAP : TIME_COPIES] += ns;
    if (!kernel && lane->blame)
        blame_origin(lane->blame, lane->copies.origin, lane->split.device)->alone_ns += ns;
    int64_t held_until_ns = least(until_ns, lane->activities[ACTIVITY_PROFILER].until_ns);
    lane->lost_lead_ns += most(held_until_ns - lane->now_ns, 0);
    lane->now_ns = until_ns;
}

static void spend_idle(struct lane *lane, int64_t until_ns) {
    enum activity activity = 0;
    while (activity < ACTIVITY_HOST && lane->activities[activity].until_ns <= lane->now_ns)
        activity++;
    int64_t origin = 0;
    if (activity < ACTIVITY_HOST) {
        until_ns = least(until_ns, lane->activities[activity].until_ns);
        origin = lane->activities[activity].origin;
    }
    int64_t ns = until_ns - lane->now_ns;
    lane->now_ns = until_ns;

    struct open_gap *gap = &lane->gap;
    if (activity > ACTIVITY_MIGRATION) {
        int64_t excused_ns = least(ns, lane->lost_lead_ns);
        lane->lost_lead_ns -= excused_ns;
        gap->ns[ACTIVITY_PROFILER] += excused_ns;
        ns -= excused_ns;
    }
    gap->ns[activity] += ns;
    gap->origins[activity] = gap->origins[activity] ?: origin;
    if (activity == ACTIVITY_WAIT)
        gap->waited_ns =
            most(gap->waited_ns, lane->activities[ACTIVITY_WAIT].until_ns - lane->wait_start_ns);
    else if (activity == ACTIVITY_ALLOC && lane->blame)
        blame_origin(lane->blame, origin, lane->split.device)->exposed_ns += ns;
}

static int64_t busy_until(const struct lane *lane) {
    return most(lane->kernels.until_ns, lane->copies.until_ns);
}

/* Returns when the next begins. */
static int64_t begin_blind_spells(struct lane *lane) {
    for (; lane->next_spell < lane->blind_spells.count; lane->next_spell++) {
        const struct blind_spell *spell = &lane->blind_spells.items[lane->next_spell];
        if (spell->start_ns > lane->now_ns)
            return spell->start_ns;
        lane->activities[ACTIVITY_NOT_RECORDING].until_ns = spell->end_ns;
    }
    return INT64_MAX;
}

static void advance(struct lane *lane, int64_t time_ns) {
    while (lane->now_ns < time_ns) {
        int64_t until_ns = least(time_ns, begin_blind_spells(lane));
        if (busy_until(lane) > lane->now_ns)
            spend_busy(lane, until_ns);
        else
            spend_idle(lane, until_ns);
    }
}

static void extend(struct ongoing *ongoing, int64_t until_ns, int64_t origin) {
    if (until_ns > ongoing->until_ns)
        *ongoing = (struct ongoing){until_ns, origin};
}

void lane_add_activity(struct lane *lane, enum activity activity, int64_t start_ns, int64_t end_ns,
                       int64_t origin) {
    advance(lane, start_ns);
    if (activity == ACTIVITY_WAIT) {
        lane->lost_lead_ns = 0;
        if (end_ns > lane->activities[activity].until_ns)
            lane->wait_start_ns = start_ns;
    }
    extend(&lane->activities[activity], end_ns, origin);
}

/* Books the time that is not the program's idling, and returns the rest. */
static int64_t take_idle(struct lane *lane) {
    const int64_t *ns = lane->gap.ns;
    lane->split.part_ns[TIME_PROFILER] += ns[ACTIVITY_PROFILER];
    lane->split.part_ns[TIME_NOT_RECORDING] += ns[ACTIVITY_NOT_RECORDING];
    lane->split.part_ns[TIME_MIGRATIONS] += ns[ACTIVITY_MIGRATION];
    return ns[ACTIVITY_MODULE] + ns[ACTIVITY_LAUNCH] + ns[ACTIVITY_ALLOC] + ns[ACTIVITY_WAIT] +
           ns[ACTIVITY_HOST];
}

static bool was_queued(const struct event_row *work, int64_t time_ns) {
    int64_t submitted_ns = most(work->work.call_start_ns, work->work.call_end_ns);
    return submitted_ns != NO_TIME && submitted_ns <= time_ns;
}

/* The cause is whatever took most of the gap. The time to issue the next call is the fault of a
 * wait if there was one: that let the queue run dry. */
static void explain(const struct lane *lane, const struct event_row *next, int64_t issue_limit_ns,
                    struct blamed_gap *out) {
    const struct open_gap *gap = &lane->gap;
    if (was_queued(next, out->start_ns)) {
        /* Queued work starts within microseconds, unless its stream waits for something. */
        out->cause = out->idle_ns <= NATIVE_ISSUE_NS ? IDLE_LAUNCH : IDLE_SYNC;
        return;
    }
    int64_t host_ns = gap->ns[ACTIVITY_HOST] > issue_limit_ns ? gap->ns[ACTIVITY_HOST] : 0;
    int64_t issue_ns = out->idle_ns - host_ns - gap->ns[ACTIVITY_MODULE] - gap->ns[ACTIVITY_ALLOC];
    int64_t longest_ns =
        most(most(host_ns, issue_ns), most(gap->ns[ACTIVITY_MODULE], gap->ns[ACTIVITY_ALLOC]));
    out->origin = next->origin;
    out->waited_ns = least(gap->waited_ns, out->idle_ns);
    int64_t busy_ns =
        out->start_ns - most(lane->busy_since_ns, lane->activities[ACTIVITY_WAIT].until_ns);
    if (busy_ns / POLLING_RATIO < out->idle_ns)
        out->unawaited_ns = most(busy_ns, 0);
    if (longest_ns == gap->ns[ACTIVITY_MODULE]) {
        out->cause = IDLE_MODULE;
        out->origin = gap->origins[ACTIVITY_MODULE] ?: next->origin;
    } else if (longest_ns == gap->ns[ACTIVITY_ALLOC]) {
        out->cause = IDLE_ALLOC;
        out->origin = gap->origins[ACTIVITY_ALLOC];
    } else if (longest_ns == host_ns) {
        out->cause = IDLE_HOST;
    } else if (gap->waited_ns) {
        /* Before results are copied back, the host would have to wait in any case. */
        int64_t waiter =
            next->work.direction == DIRECTION_DTOH ? next->origin : gap->origins[ACTIVITY_WAIT];
        out->cause = IDLE_SYNC;
        out->origin = most(lane->guarded_origin ?: waiter, 0);
    } else {
        out->cause = IDLE_LAUNCH;
    }
}

void lane_add_lost_work(struct lane *lane, int64_t call_start_ns) {
    heap_push(&lane->lost_calls, (struct heap_entry){call_start_ns});
}

static bool follows_lost_work(struct lane *lane, const struct event_row *work) {
    bool follows = false;
    for (; heap_lowest_key(&lane->lost_calls) < work->work.call_start_ns; follows = true)
        heap_pop(&lane->lost_calls);
    return follows;
}

static void close_gap(struct lane *lane, const struct event_row *next, bool interpreted,
                      bool holds_lost_work) {
    struct time_split *split = &lane->split;
    struct blamed_gap gap = {.device = split->device, .start_ns = busy_until(lane)};
    gap.duration_ns = next->start_ns - gap.start_ns;
    gap.idle_ns = take_idle(lane);
    if (!lane->has_worked) {
        split->part_ns[TIME_STARTUP] += gap.idle_ns;
    } else if (holds_lost_work) {
        split->part_ns[TIME_LOST] += gap.idle_ns;
    } else if (gap.idle_ns) {
        explain(lane, next, interpreted ? INTERPRETED_ISSUE_NS : NATIVE_ISSUE_NS, &gap);
        /* The profiler drained the queue, so refilling it is no fault of the program. */
        if (lane->gap.ns[ACTIVITY_PROFILER] &&
            (gap.cause == IDLE_LAUNCH || gap.cause == IDLE_SYNC)) {
            split->part_ns[TIME_PROFILER] += gap.idle_ns;
        } else {
            split->part_ns[TIME_IDLE] += gap.idle_ns;
            split->idle_ns[gap.cause] += gap.idle_ns;
            split->idle_gaps[gap.cause]++;
            if (lane->blame)
                blame_gap(lane->blame, &gap);
        }
    }
    if (lane->gap.waited_ns)
        lane->guarded_origin = 0;
    lane->gap = (struct open_gap){0};
    if (!lane->has_worked || !was_queued(next, gap.start_ns))
        lane->busy_since_ns = next->start_ns;
}

static void add_kernel(struct lane *lane, const struct event_row *row) {
    extend(&lane->kernels, row->end_ns, row->origin);
    lane->kernel_count++;
    lane->last_kernel_ns = row->end_ns - row->start_ns;
    if (!lane->upload_origin)
        return;
    amount_add(&blame_origin(lane->blame, lane->upload_origin, lane->split.device)->neighbour_ns,
               lane->last_kernel_ns);
    if (lane->guarded_origin == lane->upload_origin)
        lane->guarded_origin = 0;
    lane->upload_origin = 0;
}

static void add_transfer(struct lane *lane, const struct event_row *row) {
    extend(&lane->copies, row->end_ns, row->origin);
    bool upload = row->work.direction == DIRECTION_HTOD;
    if (!lane->blame || (!upload && row->work.direction != DIRECTION_DTOH))
        return;
    if (upload)
        lane->upload_origin = row->origin;
    if (!upload || !lane->guarded_origin)
        lane->guarded_origin = row->origin;
    struct origin_times *times = blame_origin(lane->blame, row->origin, lane->split.device);
    if (times->rounds && times->kernels_before == lane->kernel_count)
        return;
    times->rounds++;
    times->kernels_before = lane->kernel_count;
    if (!upload)
        amount_add(&times->neighbour_ns, lane->last_kernel_ns);
}

void lane_add_work(struct lane *lane, const struct event *event, bool interpreted) {
    const struct event_row *row = event->row;
    advance(lane, row->start_ns);
    bool after_lost_work = follows_lost_work(lane, row);
    if (busy_until(lane) < row->start_ns)
        close_gap(lane, row, interpreted, after_lost_work);
    lane->has_worked = true;
    if (event->source == TRACK_LAUNCHES)
        add_kernel(lane, row);
    else
        add_transfer(lane, row);
}

void lane_finish(struct lane *lane, int64_t wall_ns) {
    advance(lane, wall_ns);
    int64_t idle_ns = take_idle(lane);
    lane->split.part_ns[lane->has_worked ? TIME_SHUTDOWN : TIME_STARTUP] += idle_ns;
}
