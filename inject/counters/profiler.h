/* CUPTI's range profiler, for the holder of the gate. There is one session at a time. Its counters
 * are fixed, and changing to another costs about 160 ms. The GPU must be idle for every call. */
#pragma once

#include "gpu/range_session.h"
#include "inject/counters/measurement.h"

enum session {
    SESSION_NONE,
    /* All counters from one launch, which runs several times with its memory restored between. */
    SESSION_REPLAY,
    /* Hardware counters, one pass after another. A pass holds many ranges, and launches in it
     * neither block nor take turns, so a kernel that waits for another still meets it. */
    SESSION_HARDWARE,
    /* The counters that need a patched kernel. Its launch blocks until it has finished. */
    SESSION_PATCHED,
};

static inline bool session_collects(enum session session, enum counter counter) {
    enum counter_group group = counter_table[counter].group;
    if (group == COUNTER_GROUP_SAMPLED)
        return false;
    return session == SESSION_REPLAY ||
           (session == SESSION_PATCHED) == (group == COUNTER_GROUP_SASS);
}

/* About what `profiler_start` would take. */
int64_t profiler_start_cost_ns(CUcontext context, enum session session);
/* Whether any session has been started, so that CUPTI may have launched kernels of its own. */
bool profiler_was_used(void);
/* The one that is open. Any thread may ask. */
enum session profiler_session(void);

/* Starts the next pass. It first ends another session, so never call it in an exit callback. */
struct error *profiler_start(CUcontext context, enum session session);
/* Around one launch, in a session without replay. Ranges count from 0. */
struct error *profiler_push(unsigned range);
struct error *profiler_pop(void);
/* Ends the pass. `*was_last` says whether all the session's counters have had their pass. */
struct error *profiler_stop(bool *was_last);
/* What the passes so far have counted in a range. */
struct error *profiler_read(unsigned range, struct reading *reading);

/* Ends the session, if any. CUPTI crashes if this is done in an exit callback. */
void profiler_end(void);
/* The same, and takes CUPTI's hooks out of launches until the next start. */
void profiler_retire(void);
