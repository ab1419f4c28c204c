/* One frame of a call stack, and the rules that tell whose code it is. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/vec.h"
#include "common/vocabulary.h"

enum binary_role {
    ROLE_USER,
    ROLE_INSTALLED,   /* Part of the toolkit or a package. */
    ROLE_GENERATED,   /* Compiled by a framework while the program ran. */
    ROLE_SYSTEM,      /* The C library, which starts every thread. */
    ROLE_RUNTIME,     /* The shared CUDA runtime. */
    ROLE_DRIVER,      /* The driver, CUPTI or gpuprof: never shown. */
    ROLE_INTERPRETER, /* Python's: its place is taken by frames with the next role. */
    ROLE_PYTHON,
};

/* How well a frame would serve as a site. */
enum site_rank {
    SITE_NONE,
    SITE_WITHOUT_LINE,
    SITE_PYTHON_STRING, /* `python -c`, or code that a library passed to exec. */
    SITE_NATIVE,
    SITE_PYTHON,
};

struct frame {
    char *symbol, *function, *file; /* Owned. Any may be NULL. */
    unsigned line;
    const char *module;
    uint64_t address;
    enum binary_role role;

    /* Set by `frame_classify`. */
    bool is_hidden;
    bool is_stub;          /* One that nvcc wrote to launch a kernel. */
    bool is_library_entry; /* All that it calls is the library's, wherever that is linked. */
    enum site_rank rank;
    const char *caching_allocator;

    int64_t id; /* In `frames`, once it has been written. */
};

typedef VEC(struct frame) frame_list;

enum binary_role binary_role_of(const char *path);

void frame_classify(struct frame *frame);
/* Whether `caller` is the host function that has the name of the kernel which `stub` launches. */
bool frame_owns_stub(const struct frame *caller, const struct frame *stub);

/* If the frame is a function of the CUDA runtime of that class, returns the length of its public
 * name, which begins at `*name`. Otherwise 0. */
size_t frame_runtime_function(const struct frame *frame, enum api_class api_class,
                              const char **name);
