#include "inject/contexts.h"

#include <stdatomic.h>

#include "common/clock.h"
#include "gpu/cupti.h"
#include "inject/hot.h"
#include "inject/lock.h"
#include "inject/spool.h"

enum { MAX_CONTEXTS = 256 };

static struct context {
    _Atomic(CUcontext) handle;
    int device;
    CUevent event;
} contexts[MAX_CONTEXTS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic size_t context_count; /* Slots that have ever been used. */
static atomic_bool too_many;
static atomic_int captures;

static void write_device(int device) {
    struct record_device record = {.device = (uint32_t)device};
    char name[256] = "";
    size_t bytes = 0;
    driver.cuDeviceGetName(name, sizeof name - 1, device);
    driver.cuDeviceGetUuid((CUuuid *)record.uuid, device);
    driver.cuDeviceTotalMem(&bytes, device);
    record.memory_bytes = bytes;
#define X(column, attribute)                                                                  \
    if (driver.cuDeviceGetAttribute(&record.column, CU_DEVICE_ATTRIBUTE_##attribute, device)) \
        record.column = -1;
    DEVICE_ATTRIBUTES(X)
#undef X
    spool_put(RECORD_DEVICE, &record, offsetof(struct record_device, text), name, strlen(name) + 1);
}

static void write_devices(void) {
    int count = 0;
    driver.cuDeviceGetCount(&count);
    for (int device = 0; device < count; device++)
        write_device(device);
}

static struct context *find(CUcontext handle) {
    for (size_t i = 0; i < context_count; i++)
        if (contexts[i].handle == handle)
            return &contexts[i];
    return NULL;
}

void contexts_add(CUcontext context) {
    static pthread_once_t devices_once = PTHREAD_ONCE_INIT;
    pthread_once(&devices_once, write_devices);
    uint32_t device = 0;
    cupti.GetDeviceId(context, &device);
    SPOOL_PUT(RECORD_CONTEXT, record_context, .device = device);
    spool_flush();

    LOCK(&lock);
    struct context *slot = find(NULL);
    if (!slot && context_count == MAX_CONTEXTS) {
        too_many = true;
        return;
    }
    slot = slot ?: &contexts[context_count++];
    slot->device = (int)device;
    slot->event = NULL;
    slot->handle = context;
}

void contexts_remove(CUcontext context) {
    struct context *slot = find(context);
    if (slot)
        slot->handle = NULL;
}

int contexts_device(CUcontext context) {
    struct context *slot = context ? find(context) : NULL;
    return slot ? slot->device : 0;
}

void contexts_count_capture(int change) {
    captures += change;
}

bool contexts_any_capture(void) {
    return atomic_load_explicit(&captures, memory_order_relaxed) > 0;
}

bool contexts_stream_is_capturing(CUstream stream) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (UNLIKELY(stream != CU_STREAM_LEGACY && contexts_any_capture()))
        driver.cuStreamIsCapturing(stream, &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

static bool wait_for(struct context *slot, CUcontext context, int64_t deadline_ns) {
    if (!slot->event && driver.cuCtxPushCurrent(context) == CUDA_SUCCESS) {
        driver.cuEventCreate(&slot->event, CU_EVENT_DISABLE_TIMING);
        driver.cuCtxPopCurrent(&(CUcontext){0});
    }
    if (!slot->event || driver.cuCtxRecordEvent(context, slot->event) != CUDA_SUCCESS)
        return false;
    int64_t spin_until_ns = clock_now_ns() + NS_PER_MS;
    CUresult result;
    while ((result = driver.cuEventQuery(slot->event)) == CUDA_ERROR_NOT_READY) {
        int64_t now_ns = clock_now_ns();
        if (now_ns > deadline_ns)
            return driver.cuEventQuery(slot->event) == CUDA_SUCCESS;
        if (now_ns > spin_until_ns)
            usleep(50);
    }
    return result == CUDA_SUCCESS;
}

bool contexts_wait_idle(int64_t patience_ns) {
    if (!driver.cuCtxRecordEvent || too_many || contexts_any_capture())
        return false;
    int64_t deadline_ns = clock_now_ns() + patience_ns;
    for (size_t i = 0; i < context_count; i++) {
        CUcontext context = contexts[i].handle;
        if (context && !wait_for(&contexts[i], context, deadline_ns))
            return false;
    }
    return true;
}
