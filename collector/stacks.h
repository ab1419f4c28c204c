/* The call stacks of a capture, from raw addresses to the rows of `stacks`, `stack_frames` and
 * `frames`. Equal binaries, locations and stacks are one, whichever process names them. */
#pragma once

#include "collector/ingest.h"

struct stacks;
struct binary;
struct location;

struct stacks *stacks_create(struct ingest *ingest, const char *sysroot);
void stacks_destroy(struct stacks *stacks);

struct binary *stacks_binary(struct stacks *stacks, const char *path, const uint8_t *build_id,
                             size_t build_id_size);
/* NULL if no stack shows such a frame. */
struct location *stacks_native_location(struct stacks *stacks, struct binary *binary,
                                        uint64_t return_address);
struct location *stacks_python_location(struct stacks *stacks, const char *file,
                                        const char *function, uint32_t line);
/* Takes locations in the order of `record_stack`. Returns the stack's id. */
uint32_t stacks_add(struct stacks *stacks, struct location *const *locations, size_t count);
/* A host function with this demangled signature is nvcc's, and is no site. */
void stacks_add_kernel(struct stacks *stacks, const char *signature);

/* Waits for the symbols, and writes the rows. Nothing may be added afterwards. */
void stacks_write(struct stacks *stacks);
/* Once written: the function of the CUDA runtime, of that class, that is on the stack, or NULL. */
const char *stacks_runtime_function(struct stacks *stacks, uint32_t id, enum api_class api_class);
