#include "inject/counters/desertion.h"

#include <sys/param.h>

#include "common/clock.h"
#include "inject/contexts.h"
#include "inject/counters/gate.h"
#include "inject/counters/kernel.h"
#include "inject/counters/profiler.h"

static const int64_t GLANCE_NS = NS_PER_MS / 2, REST_NS = 200 * NS_PER_MS,
                     CYCLE_PATIENCE_NS = NS_PER_S;
enum { GROWTH = 8 };

/* How long no other launch must have come. It grows with each session that is ended, since a
 * program that needed another will come back again. */
static _Atomic int64_t patience_ns;
static _Atomic int64_t rest_until_ns;

static int64_t session_patience_ns(void) {
    int64_t least_ns = profiler_session() == SESSION_REPLAY ? 0 : CYCLE_PATIENCE_NS;
    return MAX(patience_ns, least_ns);
}

bool desertion_is_due(void) {
    static _Atomic uint64_t last_position;
    static _Atomic int64_t since_ns;
    if (profiler_session() == SESSION_NONE)
        return false;
    uint64_t position = kernels_position();
    int64_t now_ns = clock_now_ns();
    if (atomic_exchange(&last_position, position) != position)
        since_ns = now_ns;
    return now_ns >= rest_until_ns && now_ns - since_ns >= session_patience_ns();
}

bool desertion_try(void) {
    if (!gate_drain(GLANCE_NS) || !contexts_wait_idle(GLANCE_NS)) {
        rest_until_ns = clock_now_ns() + REST_NS;
        return false;
    }
    patience_ns = session_patience_ns() * GROWTH ?: CYCLE_PATIENCE_NS;
    return true;
}
