#include "tests/support/testing.h"

#include <stdlib.h>

#include "inject/counters/counters.h"
#include "inject/recent.h"

enum { FIELDS = 9, CHOICES = 3, SHAPES = 19683 }; /* Each choice for each field. */

static struct recent_shapes recent;
static char kernels[SHAPES];

/* Shapes that differ in one field, or only in which field has which value. */
static struct launch launch_of(uint32_t shape) {
    uint32_t values[FIELDS];
    for (uint32_t i = 0, rest = shape; i < FIELDS; i++, rest /= CHOICES)
        values[i] = 1U << 5 * (rest % CHOICES);
    return (struct launch){
        .context = (CUcontext)(uintptr_t)values[0],
        .function = (CUfunction)(uintptr_t)values[1],
        .size = {{values[2], values[3], values[4]}, {values[5], values[6], values[7]}, values[8]},
        .correlation = shape};
}

struct kernel *counters_find(const struct launch *launch) {
    return (struct kernel *)&kernels[launch->correlation];
}

static bool is_cached(uint32_t shape) {
    struct launch launch = launch_of(shape);
    struct kernel *kernel;
    bool was_there = recent_find(&recent, &launch, &kernel);
    assert_ptr_equal(kernel, &kernels[shape]);
    return was_there;
}

static void a_shape_is_never_taken_for_another(void **state) {
    (void)state;
    recent_forget_all();
    for (uint32_t shape = 0; shape < SHAPES; shape++)
        assert_false(is_cached(shape));
    srand48(1);
    size_t hits = 0;
    for (size_t i = 0; i < 100000; i++)
        hits += is_cached((uint32_t)lrand48() % SHAPES);
    assert_in_range(hits, 9500, 11500); /* It holds a tenth of them. */
}

static void a_frameworks_shapes_stay_until_a_module_goes(void **state) {
    (void)state;
    recent_forget_all();
    for (size_t round = 0; round < 3; round++) {
        if (round == 2)
            recent_forget_all();
        for (uint32_t shape = 0; shape < 100; shape++)
            assert_int_equal(is_cached(shape), round == 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shape_is_never_taken_for_another),
        cmocka_unit_test(a_frameworks_shapes_stay_until_a_module_goes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
