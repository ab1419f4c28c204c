/* Writes a spool record by record. Times are nanoseconds since SCRIPT_START_NS. */
#pragma once

#include <stddef.h>

#include "common/spool_writer.h"

#define SCRIPT_START_NS INT64_C(1000)

struct script {
    struct spool_writer *writer;
    uint32_t strings, modules, stacks, origins, shapes; /* The last id of each. */
};

/* Defines device 0 and thread 1. */
struct script script_begin(const char *directory);
/* Ends as a process that exits, or as one that is killed. */
void script_end(struct script *script);
void script_cut(struct script *script);

#define SCRIPT_PUT(script, type, name, ...)                                    \
    spool_writer_put((script)->writer, type, &(struct name){{0}, __VA_ARGS__}, \
                     sizeof(struct name), NULL, 0)

/* These return the id that they define. */
uint32_t script_string(struct script *script, const char *text);
uint32_t script_module(struct script *script, const char *path);
uint32_t script_stack(struct script *script, const struct stack_frame *frames, size_t count);
uint32_t script_origin(struct script *script, const char *api, enum api_class api_class,
                       uint32_t stack);
uint32_t script_shape(struct script *script, const char *mangled, uint32_t blocks);

struct stack_frame script_python(struct script *script, const char *file, const char *function,
                                 uint32_t line);

void script_call(struct script *script, uint32_t correlation, uint32_t origin, int64_t start_ns,
                 int64_t end_ns);
void script_kernel(struct script *script, uint32_t correlation, uint32_t shape, int64_t start_ns,
                   int64_t end_ns);
