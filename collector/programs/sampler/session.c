#include "collector/programs/sampler/session.h"

#include <string.h>

#include "collector/programs/sampler/constants.h"
#include "common/alloc.h"
#include "common/clock.h"
#include "common/prefix.h"

enum {
    /* A larger buffer makes both starting and decoding slower. */
    HARDWARE_BUFFER_BYTES = 32 << 20,
    /* Samples that do not fit the image are lost, or lose their times, so it is cleared early. */
    IMAGE_SAMPLES = 640,
    CLEAR_AT_SAMPLES = 256,
    DRAIN_SAMPLES = 100,
    /* Every 4 s CUPTI sets its clock against the GPU's anew. */
    CLOCK_SLIP_NS = 20000,
};

struct session {
    struct session_plan plan;
    CUpti_PmSampling_Object *object;
    bool started;
    uint8_t *image;
    size_t image_size;
    size_t samples_read;     /* Of the image. */
    bool first_is_torn;      /* The image was cleared when some of its first sample had arrived. */
    int64_t clock_offset_ns; /* From CUPTI's clock to the spool's. */
    uint64_t last_end;       /* On CUPTI's clock. */
};

static struct error *clear_image(struct session *session) {
    CUPTI_PARAMS(CUpti_PmSampling_CounterDataImage_Initialize_Params, clear,
                 .pPmSamplingObject = session->object, .counterDataSize = session->image_size,
                 .pCounterData = session->image);
    return CUPTI_CALL(PmSamplingCounterDataImageInitialize, &clear);
}

static struct error *configure(struct session *session) {
    const struct session_plan *plan = &session->plan;
    const struct metric_set *metrics = plan->set->metrics;
    /* These chips have no timer to trigger on, but their system clock runs near 1 GHz. */
    bool has_timer = strcmp(plan->chip, "GA100") != 0 && !starts_with(plan->chip, "TU");
    CUPTI_PARAMS_UP_TO(triggerMode, CUpti_PmSampling_SetConfig_Params, config,
                       .pPmSamplingObject = session->object, .configSize = metrics->config_size,
                       .pConfig = metrics->config, .hardwareBufferSize = HARDWARE_BUFFER_BYTES,
                       .samplingInterval = (uint64_t)plan->interval_ns,
                       .triggerMode = has_timer
                                          ? CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL
                                          : CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL);
    TRY(CUPTI_CALL(PmSamplingSetConfig, &config));
    CUPTI_PARAMS(CUpti_PmSampling_GetCounterDataSize_Params, size,
                 .pPmSamplingObject = session->object, .pMetricNames = metrics->names,
                 .numMetrics = metrics->count, .maxSamples = IMAGE_SAMPLES);
    TRY(CUPTI_CALL(PmSamplingGetCounterDataSize, &size));
    session->image_size = size.counterDataSize;
    session->image = NEW(uint8_t, size.counterDataSize);
    return clear_image(session);
}

struct error *session_create(const struct session_plan *plan, struct session **out) {
    CLEANUP(session_destroy_at) struct session *session = NEW(struct session, 1);
    session->plan = *plan;
    CUPTI_PARAMS(CUpti_PmSampling_Enable_Params, enable, .deviceIndex = (size_t)plan->device);
    TRY(CUPTI_CALL(PmSamplingEnable, &enable));
    session->object = enable.pPmSamplingObject;
    TRY(configure(session));
    CUPTI_PARAMS(CUpti_PmSampling_Start_Params, start, .pPmSamplingObject = session->object);
    TRY(CUPTI_CALL(PmSamplingStart, &start));
    session->started = true;
    session->clock_offset_ns = clock_now_ns() - clock_read_ns(CLOCK_REALTIME);
    *out = TAKE(session);
    return NULL;
}

void session_destroy(struct session *session) {
    if (!session)
        return;
    CUPTI_PARAMS(CUpti_PmSampling_Stop_Params, stop, .pPmSamplingObject = session->object);
    if (session->started)
        error_destroy(CUPTI_CALL(PmSamplingStop, &stop));
    CUPTI_PARAMS(CUpti_PmSampling_Disable_Params, disable, .pPmSamplingObject = session->object);
    if (session->object)
        error_destroy(CUPTI_CALL(PmSamplingDisable, &disable));
    free(session->image);
    free(session);
}

int64_t session_drain_interval_ns(const struct session *session) {
    int64_t interval_ns = DRAIN_SAMPLES * session->plan.interval_ns;
    return interval_ns < 100 * NS_PER_MS ? interval_ns : 100 * NS_PER_MS;
}

static struct error *read_sample(struct session *session, size_t index, struct recorder *recorder) {
    CUPTI_PARAMS(CUpti_PmSampling_CounterData_GetSampleInfo_Params, info,
                 .pPmSamplingObject = session->object, .pCounterDataImage = session->image,
                 .counterDataImageSize = session->image_size, .sampleIndex = index);
    TRY(CUPTI_CALL(PmSamplingCounterDataGetSampleInfo, &info));
    if (info.endTimestamp <= info.startTimestamp || info.endTimestamp <= session->last_end)
        return NULL;
    /* The first sample, and the first after a loss, holds counts from before its start. */
    uint64_t start = session->last_end;
    session->last_end = info.endTimestamp;
    if (llabs((int64_t)(info.startTimestamp - start)) > CLOCK_SLIP_NS)
        return NULL;

    struct record_sample sample = {
        .metric_set = session->plan.set_number,
        .start_ns = (int64_t)start + session->clock_offset_ns,
        .end_ns = (int64_t)info.endTimestamp + session->clock_offset_ns,
    };
    if (!index && session->first_is_torn) {
        recorder_add_unknown(recorder, &sample);
        return NULL;
    }
    TRY(channel_set_read(session->plan.set, session->image, session->image_size, index, &sample));
    recorder_add(recorder, &sample);
    if (!recorder->has_constants) {
        constants_write(recorder->spool, session->plan.set->metrics, session->image,
                        session->image_size, index);
        recorder->has_constants = true;
    }
    return NULL;
}

struct error *session_drain(struct session *session, struct recorder *recorder, bool *overflowed) {
    CUPTI_PARAMS(CUpti_PmSampling_DecodeData_Params, decode, .pPmSamplingObject = session->object,
                 .pCounterDataImage = session->image, .counterDataImageSize = session->image_size);
    CLEANUP(error_destroy_at) struct error *error = CUPTI_CALL(PmSamplingDecodeData, &decode);
    *overflowed = decode.overflow || (error && error->errnum == CUPTI_ERROR_OUT_OF_MEMORY);
    if (error)
        return *overflowed ? NULL : TAKE(error);
    CUPTI_PARAMS(CUpti_PmSampling_GetCounterDataInfo_Params, info,
                 .pCounterDataImage = session->image, .counterDataImageSize = session->image_size);
    TRY(CUPTI_CALL(PmSamplingGetCounterDataInfo, &info));
    while (session->samples_read < info.numCompletedSamples)
        TRY(read_sample(session, session->samples_read++, recorder));
    if (session->samples_read < CLEAR_AT_SAMPLES)
        return NULL;
    session->samples_read = 0;
    session->first_is_torn = info.numPopulatedSamples > info.numCompletedSamples;
    return clear_image(session);
}
