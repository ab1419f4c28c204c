/* The driver functions that are hooked. Everything else costs the program nothing. */
#pragma once

#include "common/vocabulary.h"
#include "gpu/cupti.h"
#include "inject/launch.h"

struct thread;

/* What an exit hook is told of a call. */
struct call {
    const void *params;
    CUcontext context;
    CUresult result;
    bool per_thread_default;
    struct thread *thread;
    int64_t end_ns;
};

#define API_UNRECORDED API_CLASS_COUNT

struct api_rule {
    const char *pattern; /* For fnmatch, on the name without its _ptsz or _ptds. */
    enum api_class api_class;
    void (*enter)(const struct call *call);
    void (*exit)(const struct call *call);
    enum launch_form form;
};

struct api {
    const struct api_rule *rule;
    bool per_thread_default;
    _Atomic uint32_t name_id; /* 0 until the first call. */
    char name[64];            /* Without version or stream suffix. */
};

/* Enables the callback of each driver function that a rule matches. Going by names, not by the
 * headers' numbers, covers the functions of a CUPTI that is newer than the build. */
struct error *api_enable(CUpti_SubscriberHandle subscriber);

/* NULL if the function is not hooked. */
struct api *api_find(CUpti_CallbackId id);
