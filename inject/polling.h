/* Whether a function's machine code can wait for other work.
 *
 * To see a write that comes while it runs, a kernel must read past its SM's cache: with a volatile,
 * atomic or `.cg` load, an atomic operation whose result it takes, or a fence. To wait, it must do
 * so in a loop. Any other read of such a write is a data race, which may never see it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The widest scope of such a read. A volatile one has the system's. */
enum polling { POLLS_NOTHING, POLLS_DEVICE, POLLS_SYSTEM };

struct machine_code {
    const char *start;
    size_t size;
    unsigned architecture; /* 90 for sm_90. */
};

/* In doubt, it polls. Any such read in a subroutine counts, since its caller may be the loop. */
enum polling polling_of(struct machine_code code);

/* Whether it calls a function that lies outside it. */
bool polling_calls_out(struct machine_code code);
