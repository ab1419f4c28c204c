/* The analyses, on captures of the strided_copy sample from a real GPU. */
#include "analyzer/coverage.h"
#include "tests/support/capture.h"

static struct kernel_set *load(const char *name) {
    AUTO_FREE char *path = text_format("%s/tests/fixtures/%s.db", SOURCE_DIR, name);
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    struct kernel_set *set = NULL;
    assert_ok(db_open_capture(path, &db));
    assert_ok(kernel_set_load(db, &set));
    return set;
}

static const struct shape *copy_shape(const struct kernel_set *set) {
    VEC_FOREACH (shape, &set->shapes)
        if (strcmp((*shape)->kernel->short_name, "copy_field") == 0)
            return *shape;
    fail_msg("no copy_field");
    abort();
}

/* Each thread copies one float, and reads it from a sector of its own unless it is fixed. */
static void check_copy(const char *name, double sectors_per_request) {
    CLEANUP(kernel_set_destroy_at) struct kernel_set *set = load(name);
    const struct shape *shape = copy_shape(set);
    assert_int_equal(shape->measurements.count, 1);
    assert_near(shape_metric(shape, METRIC_LOAD_SECTORS_PER_REQUEST).value, sectors_per_request);
    assert_near(shape_metric(shape, METRIC_LOAD_EFFICIENCY).value, 100 * 4 / sectors_per_request);
    assert_near(shape_metric(shape, METRIC_THEORETICAL_OCCUPANCY).value, 100);
    assert_near(shape_metric(shape, METRIC_STORE_EFFICIENCY).value, 100);
    assert_near(shape_metric(shape, METRIC_ACTIVE_THREADS).value, 32);
    assert_near(shape_metric(shape, METRIC_FLOPS).value, 0);
    double read_bytes = shape_blocks(shape) * shape_block_threads(shape) * sectors_per_request;
    assert_true(fabs(shape_metric(shape, METRIC_DRAM_READ_BYTES).value / read_bytes - 1) < 0.05);
    assert_int_equal(shape->measurements.items[0]->roofline.bound, BOUND_MEMORY);
    assert_true(shape_metric(shape, METRIC_ROOF_PCT).value <= 100);

    CLEANUP(coverage_release) struct coverage coverage = coverage_of(set);
    assert_true(coverage.measured_pct > 90);
}

static void counters_equal_arithmetic(void **state) {
    (void)state;
    check_copy("strided_copy", 32);
    check_copy("strided_copy_fixed", 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counters_equal_arithmetic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
