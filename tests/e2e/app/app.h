/* A CUDA program for the test double, scripted by its arguments. Each argument is one step: a verb,
 * then operands, then `key=value` options, as in "launch add n=10 on=side". Streams, buffers and
 * kernels are known by the names that steps give them. Tests find lines by their `site:` marks. */
#pragma once

#include <stdio.h>
#include <string.h>

#include "common/cleanup.h"
#include "common/clock.h"
#include "tests/double/double.h"

struct step {
    char text[512];
    const char *words[16]; /* The verb is first. Ended by NULL. */
    char **body;           /* For a verb that opens a block: the steps up to its "end". */
};

struct verb {
    const char *name;
    void (*run)(const struct step *step);
    bool opens_block;
};

/* Each is ended by a verb without a name. */
extern const struct verb gpu_verbs[], memory_verbs[], host_verbs[], tool_verbs[];

void run_steps(char **steps);
const char *option(const struct step *step, const char *key, const char *fallback);
int64_t number(const struct step *step, const char *key, int64_t fallback);

/* Starts CUDA, and gives this thread a context, unless that is done. */
void use_gpu(void);
/* NULL for the default stream. */
CUstream stream_option(const struct step *step);

struct buffer {
    char kind[16];
    CUdeviceptr address;
    size_t bytes;
    CUcontext context;
};

/* The thing of that name, all zeros the first time. Names are one set for all types. */
void *named(const char *name, size_t size);
#define NAMED(type, name) ((type *)named((name), sizeof(type)))

#define IS(text, word) (strcmp((text), (word)) == 0)

/* Ends the program with 70 if the call fails. */
#define CHECK(call) check((call), #call)
void check(int result, const char *call);
