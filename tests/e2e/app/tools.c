/* Steps that speak to profilers, or act as a second one. */
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include "tests/double/link.h"
#include "tests/e2e/app/app.h"

static void range(const struct step *step) {
    const char *name = step->words[1], *how = option(step, "how", "push");
    nvtxEventAttributes_t event = {.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_REGISTERED};
    if (IS(how, "start")) {
        nvtxRangeId_t id = nvtxRangeStartA(name);
        run_steps(step->body);
        nvtxRangeEnd(id);
    } else if (IS(how, "domain")) {
        nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
        event.message.registered = nvtxDomainRegisterStringA(domain, name);
        nvtxDomainRangePushEx(domain, &event);
        run_steps(step->body);
        nvtxDomainRangePop(domain);
    } else {
        IS(how, "wide") ? nvtxRangePushW(L"wide") : nvtxRangePushA(name);
        run_steps(step->body);
        nvtxRangePop();
    }
}

static void mark(const struct step *step) {
    nvtxMarkA(step->words[1]);
}

static void pop(const struct step *step) {
    (void)step;
    nvtxRangePop();
}

static void profile(const struct step *step) {
    use_gpu();
    CHECK(cuProfilerStart());
    run_steps(step->body);
    CHECK(cuProfilerStop());
}

#define CUPTI(name) ((__typeof__(name) *)dlsym(dlopen(getenv("DOUBLE_CUPTI"), RTLD_NOW), #name))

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

static void rival(const struct step *step) {
    const char *deed = step->words[1];
    CUpti_SubscriberHandle handle;
    if (IS(deed, "subscribes"))
        printf("subscribed %d\n", CUPTI(cuptiSubscribe)(&handle, ignore_callback, NULL));
    else if (IS(deed, "takes_buffers"))
        CHECK(CUPTI(cuptiActivityRegisterCallbacks)(give_buffer, take_buffer));
    else if (IS(deed, "stops_tracing"))
        CHECK(CUPTI(cuptiActivityDisable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    else if (IS(deed, "finalizes"))
        CHECK(CUPTI(cuptiFinalize)());
    else
        CHECK(!dlopen(getenv("DOUBLE_CUPTI"), RTLD_NOW));
}

static void fatal_error(const struct step *step) {
    (void)step;
    CUPTI(double_fatal_error)();
}

const struct verb tool_verbs[] = {
    {"range", range, true}, {"mark", mark},         {"pop", pop}, {"profile", profile, true},
    {"rival", rival},       {"fatal", fatal_error}, {NULL},
};
