#include "bench/floor/counting.h"

#include <dlfcn.h>
#include <string.h>

#include "common/cleanup.h"
#include "common/counters.h"
#include "gpu/driver.h"
#include "gpu/range_session.h"
#include "inject/counters/profiler.h"

/* gpuprof's three kinds of session, each for one pass. */
static const struct stage {
    enum session kind;
    unsigned launches;
} stages[] = {{SESSION_REPLAY, 1}, {SESSION_HARDWARE, 500}, {SESSION_PATCHED, 500}};

static struct range_session session;

static struct error *make_set(enum session kind, struct metric_set **set) {
    const char *chip, *names[COUNTER_COUNT];
    size_t count = 0;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (session_collects(kind, counter))
            names[count++] = counter_table[counter].metric;
    TRY(metric_chip_name(0, &chip));
    return metric_set_create(CUPTI_PROFILER_TYPE_RANGE_PROFILER, chip, NULL, names, count, set);
}

static struct error *begin(enum session kind, CUcontext context) {
    struct metric_set *set = NULL;
    bool replay = kind == SESSION_REPLAY, patches = kind != SESSION_HARDWARE;
    TRY(make_set(kind, &set));
    TRY(range_session_begin(&session, context, set, patches ? 1 : RANGE_SESSION_MAX_RANGES,
                            replay));
    TRY(range_session_start(&session));
    TRY(replay ? NULL : range_session_push(&session, 0));
    return patches ? CUPTI_CALL(ActivityDisable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) : NULL;
}

static struct error *end(void) {
    TRY(session.replay ? NULL : range_session_pop(&session));
    TRY(range_session_stop(&session, &(bool){0}));
    range_session_end(&session);
    return CUPTI_CALL(ActivityEnable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

static struct error *wait_for_gpu(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    __typeof__(cuCtxSynchronize) *synchronize = dlsym(library, "cuCtxSynchronize");
    return driver_error("cuCtxSynchronize", synchronize());
}

struct error *counting_call(const CUpti_CallbackData *call) {
    static size_t begun, launches_left;
    if (begun > COUNT_OF(stages) || call->callbackSite != CUPTI_API_ENTER ||
        !strstr(call->functionName, "LaunchKernel") || launches_left--)
        return NULL;
    TRY(wait_for_gpu());
    TRY(begun ? end() : NULL);
    const struct stage *stage = &stages[begun++];
    if (begun > COUNT_OF(stages)) {
        metric_hooks_remove();
        return NULL;
    }
    launches_left = stage->launches - 1;
    return begin(stage->kind, call->context);
}
