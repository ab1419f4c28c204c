/* The time of one GPU, or of all together, split into parts as events come in order of their start.
 *
 * Since all that is under way began in the past, one end time for each activity is the whole state:
 * no event needs to be seen again when it ends. */
#pragma once

#include "analyzer/heap.h"
#include "analyzer/sweep/blame.h"
#include "analyzer/sweep/events.h"
#include "analyzer/timeline.h"

/* While the GPU has no work, time goes to the first of these that is under way. */
enum activity {
    ACTIVITY_PROFILER,
    ACTIVITY_NOT_RECORDING,
    ACTIVITY_MIGRATION,
    ACTIVITY_MODULE,
    ACTIVITY_LAUNCH, /* From the start of a call until its work starts. */
    ACTIVITY_ALLOC,
    ACTIVITY_WAIT, /* A synchronisation, or a copy that blocks. */
    ACTIVITY_HOST, /* Anything else. */
    ACTIVITY_COUNT
};

struct ongoing {
    int64_t until_ns;
    int64_t origin; /* Of the one that ends last. */
};

/* The time since the GPU last had work. */
struct open_gap {
    int64_t ns[ACTIVITY_COUNT];
    int64_t origins[ACTIVITY_COUNT]; /* The first that spent time in each activity. */
    int64_t waited_ns;               /* The length of the longest wait that reached into it. */
};

struct blind_spell {
    int64_t start_ns, end_ns;
};

struct lane {
    struct time_split split;
    struct blame *blame; /* NULL for a lane of several GPUs. */
    bool has_worked;
    int64_t now_ns;
    struct ongoing kernels, copies, activities[ACTIVITY_HOST];
    int64_t wait_start_ns;
    int64_t busy_since_ns; /* When the queue was last empty. */
    struct open_gap gap;
    /* GPU work that ran while the profiler held the host. Left alone, the host would have been that
     * far ahead, so as much idle time before its next wait is the profiler's doing. */
    int64_t lost_lead_ns;
    /* The copy whose host memory the next wait may be guarding. READ_BY_FAULT if that is managed.
     */
    int64_t guarded_origin;
    int64_t upload_origin; /* The latest upload since the latest kernel. */
    /* When none of its processes was recording, in order. Empty without a window. */
    VEC(struct blind_spell) blind_spells;
    size_t next_spell;
    heap lost_calls; /* Their starts, until work that was launched after them has begun. */
    int64_t kernel_count, last_kernel_ns;
};

#define READ_BY_FAULT (-1)

void lane_clear(struct lane *lane);

/* A time in which one of its processes was recording. If it is told of any, it takes all other time
 * to be outside the window. Give these first, in order of their start. */
void lane_add_window(struct lane *lane, int64_t start_ns, int64_t end_ns);
void lane_add_activity(struct lane *lane, enum activity activity, int64_t start_ns, int64_t end_ns,
                       int64_t origin);
/* A call whose work has no record or no times. It ran before what was launched after it. */
void lane_add_lost_work(struct lane *lane, int64_t call_start_ns);
/* `interpreted` says that the work was launched from Python. */
void lane_add_work(struct lane *lane, const struct event *event, bool interpreted);
/* Ends the lane at `wall_ns`, which no event passes. */
void lane_finish(struct lane *lane, int64_t wall_ns);
