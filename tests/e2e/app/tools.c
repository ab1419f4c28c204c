/* Steps that speak to profilers, or act as a second one. */
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include "tests/e2e/app/app.h"
#include "tests/e2e/rival.h"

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
        if (!IS(how, "unended"))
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

static void rival(const struct step *step) {
    __typeof__(rival_act) *act = dlsym(dlopen(RIVAL_LIBRARY, RTLD_NOW | RTLD_LOCAL), "rival_act");
    printf("%s %d\n", step->words[1], act(step->words[1]));
}

const struct verb tool_verbs[] = {
    {"range", range, true},     {"mark", mark},   {"pop", pop},
    {"profile", profile, true}, {"rival", rival}, {NULL},
};
