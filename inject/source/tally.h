/* Writes counts for instructions to the spool, leaving out the kernels that were not chosen. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Notes a launch. A function is left out for as long as it has been launched but never chosen.
 * Thread-safe. */
void tally_launch(const char *function, bool chosen);

/* The rest is for one thread at a time. */

/* The id of an instruction, whose record is written at its first use. 0 if it is left out. */
uint32_t tally_instruction(uint32_t cubin_crc, const char *function, uint32_t offset);
/* `metric` is a string id. Zeros, and instructions that are left out, are dropped. */
void tally_add(uint32_t instruction, uint32_t metric, uint64_t value);
void tally_flush(void);

struct tally_coverage {
    size_t chosen, uncounted; /* Functions. */
    const char *example;      /* The mangled name of one that was chosen and has no counts. */
};

struct tally_coverage tally_coverage(void);
