/* An ELF file that was mapped into the program, and the frames at its addresses. libbfd is not
 * thread-safe: only one thread at a time may resolve or close, whatever the binary. */
#pragma once

#include <stdint.h>

#include "collector/frame.h"

enum binary_state {
    BINARY_UNOPENED,
    BINARY_OPEN,
    BINARY_MISSING,
    BINARY_CHANGED, /* The file has another build ID now. */
};

struct binary {
    const char *path, *name;
    const uint8_t *build_id;
    size_t build_id_size;
    enum binary_role role;

    enum binary_state state;
    struct symbol_table *symbols;
    struct bfd *debug; /* The file that holds its line tables, if there is one. */
};

/* Appends the frames at an instruction, innermost first: at least one, which may have no name.
 * The first call opens the file, under `sysroot` if that is not NULL and holds it. */
void binary_resolve(struct binary *binary, const char *sysroot, uint64_t address,
                    frame_list *frames);
void binary_close(struct binary *binary);
