/* The one subscriber, and its callbacks. */
#include <stdatomic.h>
#include <string.h>

#include "tests/double/cupti/inside.h"

enum { MAX_CALLBACK_ID = 2048 };

uint32_t api_version;
_Thread_local enum place place;

static struct CUpti_Subscriber_st {
    _Atomic CUpti_CallbackFunc callback;
    void *data;
    atomic_bool enabled[CUPTI_CB_DOMAIN_SIZE][MAX_CALLBACK_ID];
} subscriber;

void notify_subscriber(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    CUpti_CallbackFunc callback = subscriber.callback;
    if (!callback || !subscriber.enabled[domain][id])
        return;
    enum place where = IN_RESOURCE_CALLBACK;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
        where = ((const CUpti_CallbackData *)data)->callbackSite == CUPTI_API_ENTER ? IN_CALL_ENTRY
                                                                                    : IN_CALL_EXIT;
    AT_PLACE(where, callback(subscriber.data, domain, id, data));
}

__attribute__((constructor)) static void attach(void) {
    static const struct tool tool = {notify_subscriber, work_submit,  work_finish, unified_add,
                                     module_loaded,     count_launch, work_abandon};
    api_version = (uint32_t)setting("DOUBLE_CUPTI_VERSION", 130001);
    double_attach(&tool);
}

CUptiResult cuptiGetVersion(uint32_t *version) {
    *version = api_version;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text) {
    static _Thread_local char name[32];
    snprintf(name, sizeof name, "CUPTI_ERROR_%d", result);
    *text = name;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *out, CUpti_CallbackFunc callback, void *data) {
    if (subscriber.callback)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscriber.data = data;
    subscriber.callback = callback;
    *out = &subscriber;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    if (handle != &subscriber || !subscriber.callback || id >= MAX_CALLBACK_ID)
        return CUPTI_ERROR_INVALID_PARAMETER;
    const char *name, *unknown = getenv("DOUBLE_UNKNOWN_CALL");
    if (enable && unknown && !cuptiGetCallbackName(domain, id, &name) && !strcmp(name, unknown))
        return CUPTI_ERROR_INVALID_PARAMETER;
    subscriber.enabled[domain][id] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle handle,
                              CUpti_CallbackDomain domain) {
    CUptiResult result = CUPTI_SUCCESS;
    for (CUpti_CallbackId id = 0; id < MAX_CALLBACK_ID && !result; id++)
        result = cuptiEnableCallback(enable, handle, domain, id);
    return result;
}

CUptiResult cuptiGetCallbackState(uint32_t *enabled, CUpti_SubscriberHandle handle,
                                  CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    if (handle != &subscriber || !subscriber.callback || id >= MAX_CALLBACK_ID)
        return CUPTI_ERROR_INVALID_PARAMETER;
    *enabled = subscriber.enabled[domain][id];
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle) {
    if (handle != &subscriber || !subscriber.callback)
        return CUPTI_ERROR_INVALID_PARAMETER;
    for (CUpti_CallbackDomain domain = 0; domain < CUPTI_CB_DOMAIN_SIZE; domain++)
        cuptiEnableDomain(0, handle, domain);
    subscriber.callback = NULL;
    return CUPTI_SUCCESS;
}

void forget_subscriber(void) {
    cuptiUnsubscribe(&subscriber);
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name) {
    static const char *const names[] = {
#include "driver_callback_names.inc"
    };
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API || id >= COUNT_OF(names) || !names[id])
        return CUPTI_ERROR_INVALID_PARAMETER;
    *name = names[id];
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *device) {
    if (!context)
        return CUPTI_ERROR_INVALID_CONTEXT;
    *device = (uint32_t)context->device;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t per_thread,
                               uint32_t *id) {
    (void)context;
    *id = double_stream_id(stream ?: per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY);
    return CUPTI_SUCCESS;
}
