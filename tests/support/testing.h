/* cmocka, and what tests of any part need. Each function fails the test rather than return. */
#pragma once

// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
// clang-format on

#include <math.h>
#include <string.h>

#include "common/alloc.h"

#define assert_ok(call)                       \
    do {                                      \
        struct error *failure = (call);       \
        if (failure)                          \
            fail_msg("%s", failure->message); \
    } while (0)

#define assert_contains(text, part)                              \
    do {                                                         \
        const char *whole = (text);                              \
        if (!whole || !strstr(whole, part))                      \
            fail_msg("no \"%s\" in: %s", part, whole ?: "NULL"); \
    } while (0)

#define assert_fails(call, part)                                  \
    do {                                                          \
        CLEANUP(error_destroy_at) struct error *failure = (call); \
        assert_contains(failure ? failure->message : NULL, part); \
    } while (0)

/* To six digits. NAN is near nothing. */
#define assert_near(actual, expected)                                 \
    do {                                                              \
        double found = (actual), wanted = (expected);                 \
        if (!(fabs(found - wanted) <= 1e-6 * fabs(wanted)))           \
            fail_msg("%s is %.9g, not %.9g", #actual, found, wanted); \
    } while (0)

/* A path in a folder of this process's own, which goes at exit. It is not to be freed. */
const char *scratch_path(const char *name);

void file_write(const char *path, const void *bytes, size_t size);
/* Ends in a NUL that `size`, which may be NULL, does not count. The caller frees it. */
char *file_read(const char *path, size_t *size);

struct outcome {
    int status; /* 128 + N after signal N. */
    char *out, *err;
};

/* Declares the guarded outcome of running the built gpuprof with these arguments. The test's target
 * must depend on it. */
#define RUN_GPUPROF(name, ...) \
    CLEANUP(outcome_release)   \
    struct outcome name = run_gpuprof((const char *[]){__VA_ARGS__ __VA_OPT__(, ) NULL})
struct outcome run_gpuprof(const char *const *arguments);
void outcome_release(struct outcome *outcome);
