/* Turns code addresses into a module and an offset, for the collector to resolve. */
#pragma once

#include <stdbool.h>

#include "common/record.h"

/* Fills `frame` for a return address. Returns false if the address is in this library. */
bool modules_locate(uintptr_t address, struct stack_frame *frame);

/* How many libraries with a located address have been unloaded, as last counted. Such an address
 * keeps its meaning only while this stays the same. */
uint64_t modules_unloads(void);
void modules_count_unloads(void);

/* This library's real path, or "". It may have been loaded by another, such as /proc/PID/fd/N,
 * which need not last: so the library's constructor makes the first call. */
const char *modules_own_path(void);
