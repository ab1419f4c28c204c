/* One stretch of PM sampling with one set of metrics. CUPTI cannot start again after a stop, so
 * each change of set or interval is a new session. */
#pragma once

#include "collector/programs/sampler/channel_set.h"
#include "collector/programs/sampler/recorder.h"

struct session_plan {
    int device;
    const char *chip;
    const struct channel_set *set;
    int set_number;
    int64_t interval_ns;
};

struct session;

/* Starts sampling. */
struct error *session_create(const struct session_plan *plan, struct session **out);
/* Stops sampling. What was not drained is lost. */
void session_destroy(struct session *session);
DEFINE_CLEANUP(struct session *, session_destroy)

/* How long to wait between drains, so that no buffer fills. */
int64_t session_drain_interval_ns(const struct session *session);

/* Hands the new samples to the recorder. After the hardware's buffer has overflowed, this sets
 * `*overflowed`, and the session gives nothing more. */
struct error *session_drain(struct session *session, struct recorder *recorder, bool *overflowed);
