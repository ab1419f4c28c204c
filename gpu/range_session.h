/* One session of CUPTI's range profiler, on one context, with one set of metrics. Any thread may
 * call these, one at a time, while the context is idle. */
#pragma once

#include "gpu/metric_set.h"

enum { RANGE_SESSION_MAX_RANGES = 96 };

/* All zeros is no session. CUPTI keeps the addresses of the set and of the image until the end. */
struct range_session {
    CUcontext context;
    CUpti_RangeProfiler_Object *object;
    const struct metric_set *set;
    size_t ranges;
    bool replay;
    uint8_t *image;
    size_t image_size;
    unsigned passes_run; /* Since the image was cleared. */
    bool mid_rotation;
};

/* With `replay`, each launch is a range and runs once for each pass. Without, the caller pushes the
 * ranges and repeats the work. Call `range_session_end` even if this fails. */
struct error *range_session_begin(struct range_session *session, CUcontext context,
                                  const struct metric_set *set, size_t ranges, bool replay);
/* CUPTI crashes if this is called in an exit callback. */
void range_session_end(struct range_session *session);

/* Starts the next pass. After the last one, the image is cleared and they begin again. */
struct error *range_session_start(struct range_session *session);
/* Ranges count from 0. */
struct error *range_session_push(struct range_session *session, unsigned range);
struct error *range_session_pop(struct range_session *session);
struct error *range_session_stop(struct range_session *session, bool *was_last);

/* What the passes so far have counted in a range, in the order of the set. The rest is NAN. */
struct error *range_session_read(const struct range_session *session, unsigned range,
                                 double *values);
