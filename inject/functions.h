/* The process's kernel functions, by name. Thread-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "gpu/driver.h"

struct function {
    uint32_t name; /* A string id that never changes. */
    bool prints;
    CUfunc_cache cache_config; /* The driver has no way to ask for it. */
};

/* `name` is 0 if memory has run out. */
struct function functions_find(const char *name);

/* What tells apart the functions that an autotuner compiles under one name. */
struct function_build {
    uint32_t threads, dynamic_shared_bytes;
};

/* Asks the driver about a CUfunction or CUkernel, before its first activity record is read. With no
 * `name`, it asks for that too. */
void functions_learn(CUfunction handle, const char *name, struct function_build build,
                     CUcontext context);
/* Activity records leave out the stack frame, and so the spills. 0 if it was not learned. */
uint32_t functions_local_bytes(const char *name, struct function_build build);

/* Has the driver load it now, where it would wait for the first launch. Returns the
 * CUfunction of a CUkernel. */
CUfunction functions_load(CUfunction handle, CUcontext context);
void functions_mark_printer(const char *name);
void functions_set_cache_config(CUfunction handle, CUfunc_cache config);

/* 0 if the driver does not say. */
uint32_t functions_attribute(CUfunction handle, CUfunction_attribute which, CUcontext context);
