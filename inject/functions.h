/* The process's kernel functions, by name. Thread-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "gpu/driver.h"
#include "inject/polling.h"

struct function {
    uint32_t name; /* A string id that never changes. */
    bool prints;
    enum polling polling;      /* The widest of any function with this name. */
    CUfunc_cache cache_config; /* The driver has no way to ask for it. */
};

/* `name` is 0 if memory has run out. */
struct function functions_find(const char *name);

/* What tells apart the functions that an autotuner compiles under one name. */
struct function_build {
    uint32_t threads, dynamic_shared_bytes;
};

/* What activity records leave out: always the stack frame, and so the spills, and the other two
 * for the launches of a thread that has made a graph. */
struct function_traits {
    uint32_t local_bytes;
    int32_t carveout_pct; /* -1 if none is asked for. */
    CUfunc_cache cache_config;
};

/* Asks the driver about a CUfunction or CUkernel, before its first activity record is read. With no
 * `name`, it asks for that too. `config` is that of an extensible launch, or NULL. */
struct function_traits functions_learn(CUfunction handle, const char *name,
                                       struct function_build build, const CUlaunchConfig *config,
                                       CUcontext context);
struct function_traits functions_traits(const char *name, struct function_build build);

/* Has the driver load it now, where it would wait for the first launch. Returns the
 * CUfunction of a CUkernel. */
CUfunction functions_load(CUfunction handle, CUcontext context);
void functions_mark_printer(const char *name);
void functions_mark_poller(const char *name, enum polling polling);
void functions_set_cache_config(CUfunction handle, CUfunc_cache config);

/* NULL if the launch, or `config`, has none. */
const CUlaunchAttributeValue *functions_launch_attribute(const CUlaunchConfig *config,
                                                         CUlaunchAttributeID id);
/* 0 if the driver does not say. */
uint32_t functions_attribute(CUfunction handle, CUfunction_attribute which, CUcontext context);
