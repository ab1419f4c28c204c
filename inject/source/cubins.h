/* The line tables of the device code that the process has loaded. */
#pragma once

#include "gpu/cupti.h"

/* Keeps a copy of the module if it has a line table. Thread-safe, and fit for a callback. */
void cubins_add(const CUpti_ModuleResourceData *module);

struct source_place {
    uint32_t file; /* A string id, or 0 if unknown. */
    uint32_t line;
};

/* SASS metrics give only the low half of a cubin's checksum, so that is what `crc` is. One thread
 * at a time. */
struct source_place cubins_locate(uint32_t crc, const char *function, uint32_t offset);
