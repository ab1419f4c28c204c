#include "inject/late_work.h"

#include "inject/activity.h"
#include "inject/contexts.h"
#include "inject/spool.h"

static bool has_waited(enum api_class api_class) {
    return api_class == API_SYNC || api_class == API_COPY || api_class == API_FREE;
}

static bool gives_work(enum api_class api_class) {
    return api_class == API_LAUNCH || api_class == API_GRAPH_LAUNCH || api_class == API_MEMSET ||
           api_class == API_COPY;
}

/* If the work takes too long, the ending is withdrawn until a later call finds the GPU idle. */
static void await_work(bool is_new) {
    static bool is_outstanding, has_waited_in_vain;
    if (!is_new && !is_outstanding)
        return;
    bool is_idle = contexts_wait_idle(has_waited_in_vain ? NS_PER_MS : LAST_WORK_PATIENCE_NS);
    if (is_idle == is_outstanding)
        SPOOL_PUT(RECORD_END, record_end, .ending = ENDING_EXIT, .withdrawn = !is_idle,
                  .time_ns = clock_now_ns());
    is_outstanding = !is_idle;
    has_waited_in_vain |= !is_idle;
}

bool late_work_collect(enum api_class api_class, bool may_wait) {
    if (may_wait && (gives_work(api_class) || has_waited(api_class)) && activity_is_tracing() &&
        driver.cuCtxRecordEvent && !contexts_any_capture())
        await_work(gives_work(api_class));
    else if (!has_waited(api_class))
        return api_class != API_LAUNCH; /* Other threads may still launch in a tight loop. */
    activity_flush();
    return true;
}
