#include "tests/e2e/rival.h"

#include <dlfcn.h>
#include <string.h>

#include "tests/double/link.h"

static void ignore_callback(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                            const void *data) {
    (void)user, (void)domain, (void)id, (void)data;
}

static void give_buffer(uint8_t **buffer, size_t *size, size_t *max_records) {
    *buffer = calloc(1, *size = 1 << 16);
    *max_records = 0;
}

/* Buffers that the former client handed out come here too. */
static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                        size_t used) {
    (void)context, (void)stream, (void)size, (void)used;
    free(buffer);
}

/* A whole session, in which any error would end the program. */
static int look_up_and_profile(void) {
    void *library = dlopen("libcupti.so.13", RTLD_NOW);
#define FOUND(name) ((__typeof__(name) *)dlsym(library, #name))
    CUpti_SubscriberHandle handle = NULL;
    uint32_t version = 0;
    return FOUND(cuptiGetVersion)(&version) || !version ||
           FOUND(cuptiSubscribe)(&handle, ignore_callback, NULL) || !handle ||
           FOUND(cuptiEnableDomain)(1, handle, CUPTI_CB_DOMAIN_RUNTIME_API) ||
           FOUND(cuptiActivityRegisterCallbacks)(give_buffer, take_buffer) ||
           FOUND(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) ||
           FOUND(cuptiActivityDisable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) ||
           FOUND(cuptiUnsubscribe)(handle) || FOUND(cuptiFinalize)();
}

/* Only this library's own scope holds these two. */
static int ask_for_next(void) {
    return dlsym(RTLD_NEXT, "cuptiGetVersion") != cuptiGetVersion ||
           dlsym(RTLD_DEFAULT, "rival_act") != rival_act || dlsym(RTLD_NEXT, "rival_act") ||
           !dlerror();
}

int rival_act(const char *deed) {
    CUpti_SubscriberHandle handle;
    if (strcmp(deed, "subscribes") == 0)
        return (int)cuptiSubscribe(&handle, ignore_callback, NULL);
    if (strcmp(deed, "takes_buffers") == 0)
        return (int)cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    if (strcmp(deed, "stops_tracing") == 0)
        return (int)cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    if (strcmp(deed, "finalizes") == 0)
        return (int)cuptiFinalize();
    if (strcmp(deed, "looks_up") == 0)
        return look_up_and_profile();
    if (strcmp(deed, "asks_for_next") == 0)
        return ask_for_next();
    if (strcmp(deed, "sees_cupti_fail") == 0)
        double_fatal_error();
    return 0;
}
