#include "tests/support/testing.h"

#include <glob.h>
#include <stdio.h>

#include "common/prefix.h"
#include "inject/cubin.h"

#define CUBIN(name) BINARY_DIR "/tests/hazards/" name ".cubin"

enum { SYSTEM_KERNELS = 12, DEVICE_KERNELS = 8 };

static const char *const prefixes[] = {
    [POLLS_NOTHING] = "none_", [POLLS_DEVICE] = "device_", [POLLS_SYSTEM] = "system_"};

/* By what the name says, and then by what was found. */
static int counts[3][3];

static void count(const char *name, enum polling found) {
    for (enum polling named = POLLS_NOTHING; named <= POLLS_SYSTEM; named++)
        counts[named][found] += starts_with(name, prefixes[named]);
}

static void scan(const char *path) {
    size_t size;
    AUTO_FREE char *cubin = file_read(path, &size);
    memset(counts, 0, sizeof counts);
    cubin_find_pollers(cubin, size, count);
}

static void every_wait_is_found_with_its_scope_and_nothing_else(void **state) {
    (void)state;
    glob_t paths;
    assert_int_equal(glob(CUBIN("sm_*"), 0, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        static const int expected[3][3] = {{0}, {0, DEVICE_KERNELS}, {0, 0, SYSTEM_KERNELS}};
        puts(paths.gl_pathv[i]);
        scan(paths.gl_pathv[i]);
        assert_memory_equal(counts, expected, sizeof counts);
    }
    globfree(&paths);
}

/* There a division or an atomic operation is a call, so harmless kernels are in doubt too. */
static void separate_functions_hide_no_wait(void **state) {
    scan(*state);
    assert_int_equal(counts[POLLS_SYSTEM][POLLS_SYSTEM], SYSTEM_KERNELS);
    assert_int_equal(counts[POLLS_DEVICE][POLLS_DEVICE] + counts[POLLS_DEVICE][POLLS_SYSTEM],
                     DEVICE_KERNELS);
}

static const char *damaged;
static size_t damaged_size, names_seen;

static void check_name(const char *name, enum polling found) {
    assert_in_range(found, POLLS_DEVICE, POLLS_SYSTEM);
    assert_true(!*name || (name >= damaged && name + strlen(name) < damaged + damaged_size));
    names_seen++;
}

static void a_damaged_cubin_is_read_within_its_bounds(void **state) {
    (void)state;
    unsigned seed = 1;
    for (int round = 0; round < 500; round++) {
        AUTO_FREE char *cubin = file_read(CUBIN("sm_90"), &damaged_size);
        for (int i = 0; i < round * 4; i++)
            cubin[(size_t)rand_r(&seed) % damaged_size] = (char)rand_r(&seed);
        damaged = cubin;
        cubin_find_pollers(cubin, damaged_size, check_name);
    }
    assert_true(names_seen > 500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_wait_is_found_with_its_scope_and_nothing_else),
        cmocka_unit_test_prestate(separate_functions_hide_no_wait, CUBIN("separate")),
        cmocka_unit_test_prestate(separate_functions_hide_no_wait, CUBIN("debug")),
        cmocka_unit_test(a_damaged_cubin_is_read_within_its_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
