#include "inject/counters/attempt.h"

#include "inject/activity.h"
#include "inject/counters/counters.h"
#include "inject/spool.h"
#include "inject/untraced.h"

void attempt_leave_trace(const struct attempt *attempt) {
    activity_pause_kernels(true);
    attempt->thread->blocking = true;
}

void attempt_write_launch(const struct attempt *attempt, const struct counted_launch *launch,
                          int64_t end_ns) {
    end_ns = launch->duration_ns ? end_ns : 0;
    untraced_write(attempt->launch, launch->shape, end_ns - launch->duration_ns, end_ns,
                   LAUNCH_COUNTED | LAUNCH_START_ESTIMATED);
    spool_loss(LOSS_ZERO_TIME, !launch->duration_ns);
    kernel_ran(attempt->kernel, launch->duration_ns, true);
}
