/* The least that any CUPTI tracer costs: it turns on kernel, copy and memset records and throws
 * them away. Name it in CUDA_INJECTION64_PATH.
 *
 * With FLOOR_FULL set it asks of CUPTI all that gpuprof's trace does: an empty function around each
 * launch, copy, memset and wait, the records of unified memory and of overhead, and a flush every
 * 50 ms. With FLOOR_COUNTED set too, it first uses CUPTI's range profiler. */
#include <errno.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/floor/counting.h"
#include "common/alloc.h"
#include "common/vec.h"
#include "gpu/cupti.h"
#include "gpu/driver.h"
#include "gpu/unified_records.h"

enum { BUFFER_BYTES = 1 << 20, READY_BUFFERS = 256, MAX_CALLBACK_ID = 2048, FLUSH_US = 50000 };

/* Buffers are faulted in at the start, reused, and cleared on CUPTI's thread, so that a launch pays
 * for none of that. Each new thread takes one. */
static VEC(uint8_t *) spare;
static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;

static bool counts;

static void lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records) {
    pthread_mutex_lock(&spare_lock);
    *buffer = spare.count ? spare.items[--spare.count] : calloc(1, BUFFER_BYTES);
    pthread_mutex_unlock(&spare_lock);
    *size = BUFFER_BYTES;
    *max_records = 0;
}

static void discard_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                           size_t used) {
    (void)context, (void)stream, (void)size;
    memset(buffer, 0, used);
    pthread_mutex_lock(&spare_lock);
    *VEC_ADD(&spare) = buffer;
    pthread_mutex_unlock(&spare_lock);
}

static void prepare_buffers(void) {
    for (int i = 0; i < READY_BUFFERS; i++) {
        uint8_t *buffer = must(malloc(BUFFER_BYTES));
        explicit_bzero(buffer, BUFFER_BYTES);
        *VEC_ADD(&spare) = buffer;
    }
}

/* A floor that traced nothing would pass for a very cheap one, so failure ends the program. */
static void insist(struct error *error) {
    if (!error)
        return;
    fprintf(stderr, "floor: %s\n", error->message);
    _Exit(EXIT_FAILURE);
}

static void on_call(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                    const void *call) {
    (void)user, (void)id;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE)
        insist(unified_records_start());
    else if (counts)
        insist(counting_call(call));
}

static struct error *hook_calls(void) {
    CUpti_SubscriberHandle subscriber = NULL;
    CUpti_CallbackDomain domain = CUPTI_CB_DOMAIN_DRIVER_API;
    TRY(CUPTI_CALL(Subscribe, &subscriber, on_call, NULL));
    TRY(CUPTI_CALL(EnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                   CUPTI_CBID_RESOURCE_CONTEXT_CREATED));
    for (CUpti_CallbackId id = 1; id < MAX_CALLBACK_ID; id++) {
        const char *name = NULL, *pattern = "cu@(LaunchKernel|Memcpy|Memset|*Synchronize)*";
        /* CUPTI refuses the functions that are newer than the driver. */
        if (cupti.GetCallbackName(domain, id, &name) == CUPTI_SUCCESS && name &&
            fnmatch(pattern, name, FNM_EXTMATCH) == 0)
            cupti.EnableCallback(1, subscriber, domain, id);
    }
    return CUPTI_CALL(EnableCallback, 1, subscriber, domain,
                      CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
}

static void *flush_for_ever(void *unused) {
    while (usleep(FLUSH_US), true)
        cupti.ActivityFlushAll(0);
    return unused;
}

static struct error *start_full(void) {
    counts = getenv("FLOOR_COUNTED");
    TRY(hook_calls());
    TRY(CUPTI_CALL(ActivityEnable, CUPTI_ACTIVITY_KIND_OVERHEAD));
    errno = pthread_create(&(pthread_t){0}, NULL, flush_for_ever, NULL);
    return errno ? error_from_errno("cannot start a thread") : NULL;
}

static struct error *start(void) {
    uint8_t yes = 1;
    size_t size = sizeof yes;
    prepare_buffers();
    TRY(driver_load());
    TRY(cupti_load(NULL));
    TRY(CUPTI_CALL(ActivitySetAttribute, CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size,
                   &yes));
    TRY(CUPTI_CALL(ActivityRegisterCallbacks, lend_buffer, discard_buffer));
    TRY(CUPTI_CALL(ActivityEnable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    TRY(CUPTI_CALL(ActivityEnable, CUPTI_ACTIVITY_KIND_MEMCPY));
    TRY(CUPTI_CALL(ActivityEnable, CUPTI_ACTIVITY_KIND_MEMSET));
    return getenv("FLOOR_FULL") ? start_full() : NULL;
}

__attribute__((visibility("default"))) int InitializeInjection(void);

int InitializeInjection(void) {
    insist(start());
    return 1;
}
