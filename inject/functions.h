/* The process's kernel functions, by name. Thread-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "gpu/driver.h"

struct function {
    uint32_t name;        /* A string id that never changes. */
    uint32_t local_bytes; /* Activity records leave out the stack frame, and so the spills. */
    bool prints;
};

/* `name` is 0 if memory has run out. */
struct function functions_find(const char *name);

/* Asks the driver about a CUfunction or CUkernel, before its first activity record is read. With no
 * `name`, it asks for that too. */
void functions_learn(CUfunction handle, const char *name, CUcontext context);

/* Has the driver load it now, where it would wait for the first launch. */
void functions_load(CUfunction handle, CUcontext context);
void functions_mark_printer(const char *name);

/* 0 if the driver does not say. */
uint32_t functions_attribute(CUfunction handle, CUfunction_attribute which, CUcontext context);
