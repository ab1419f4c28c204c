/* Resolves addresses on a thread of its own, so that opening a large library never holds up the
 * reading of spools, and is over before the program is. */
#pragma once

#include "collector/binary.h"

/* An instruction, or a line of Python. */
struct location {
    struct binary *binary; /* NULL for Python. */
    uint64_t address;
    frame_list frames;
};

struct symbolizer;

struct symbolizer *symbolizer_create(const char *sysroot);
/* Waits until every location has its classified frames. Accepts NULL. */
void symbolizer_destroy(struct symbolizer *symbolizer);

/* The location and its binary belong to the thread until the symbolizer is destroyed. */
void symbolizer_add(struct symbolizer *symbolizer, struct location *location);
