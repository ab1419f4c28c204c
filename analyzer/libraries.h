/* Tells the libraries' code, which the user cannot change, from the program's. */
#pragma once

#include "db/query.h"

/* Prepares what `stack_library` needs. */
#define LIBRARY_QUERY(name, db)                                     \
    QUERY(name, db,                                                 \
          "SELECT f.module, f.function, f.is_user"                  \
          " FROM stack_frames s JOIN frames f ON f.id = s.frame_id" \
          " WHERE s.stack_id = ? ORDER BY s.depth")

/* The name of the library that made a call, such as "cuBLAS", or NULL if the user's code did. */
const char *stack_library(struct query *frames, int64_t stack_id);

/* The library that a kernel's demangled name shows it to be from, or NULL. It is all there is to go
 * by for the nodes of a graph, and for libraries that are headers. */
const char *kernel_library(const char *name);
