#include "tests/kernels/loaded.h"

#define VALUE(set, metric) ((set)->measurements.items[0]->metrics[METRIC_##metric].value)
#define MISSING(set, metric) ((set)->measurements.items[0]->metrics[METRIC_##metric].missing)

/* A capture of one launch of a millisecond, with these counters. */
#define MEASURED(name, ...)                                                                     \
    AUTO_CLOSE_DB sqlite3 *name##_db = test_capture(NULL, "");                                  \
    test_launches(name##_db, TEST_SHAPE(name##_db, "k", .skip_reason = "skipped"), 1, 1000000); \
    TEST_MEASUREMENT(name##_db, 1, 1000000, __VA_ARGS__);                                       \
    LOADED(name, name##_db)

#define NO_SCALAR(type)                                     \
    {COUNTER_##type##_ADD, 0}, {COUNTER_##type##_MUL, 0}, { \
        COUNTER_##type##_FMA, 0                             \
    }

static void efficiency_is_judged_against_the_access_width(void **state) {
    (void)state;
    MEASURED(wide, {COUNTER_LOAD_REQUESTS, 100}, {COUNTER_LOAD_SECTORS, 1600},
             {COUNTER_LOAD_BYTES, 100 * 32 * 16}, {COUNTER_STORE_REQUESTS, 100},
             {COUNTER_STORE_SECTORS, 3200}, {COUNTER_STORE_BYTES, 100 * 32 * 4});
    assert_near(VALUE(wide, LOAD_SECTORS_PER_REQUEST), 16);
    assert_near(VALUE(wide, LOAD_EFFICIENCY), 100);
    assert_near(VALUE(wide, STORE_SECTORS_PER_REQUEST), 32);
    assert_near(VALUE(wide, STORE_EFFICIENCY), 12.5);

    MEASURED(broadcast, {COUNTER_LOAD_SECTORS, 100}, {COUNTER_LOAD_BYTES, 100 * 32 * 4});
    assert_near(VALUE(broadcast, LOAD_EFFICIENCY), 100);
}

static void what_is_missing_says_why(void **state) {
    (void)state;
    MEASURED(set, {COUNTER_LOAD_REQUESTS, 0}, {COUNTER_LOAD_SECTORS, 0}, {COUNTER_LOAD_BYTES, 0});
    assert_string_equal(MISSING(set, LOAD_SECTORS_PER_REQUEST), "no per-thread global loads");
    assert_string_equal(MISSING(set, LOAD_EFFICIENCY), "no per-thread global loads");
    assert_string_equal(MISSING(set, STORE_EFFICIENCY), "skipped");
    assert_string_equal(MISSING(set, FLOPS_TENSOR), "skipped");
    assert_int_equal(set->measurements.items[0]->roofline.bound, BOUND_UNKNOWN);
    int64_t rows;
    assert_ok(db_read_int(set_db, "SELECT count(*) FROM kernel_metrics WHERE metric LIKE 'flops%'",
                          &rows));
    assert_int_equal(rows, 0);
}

static void a_streaming_kernel_is_bound_by_memory(void **state) {
    (void)state;
    MEASURED(set, {COUNTER_DRAM_READ, 1.2e9}, {COUNTER_DRAM_WRITE, 0.6e9}, {COUNTER_L2_BYTES, 2e9},
             {COUNTER_TENSOR_ACTIVE, 0}, NO_SCALAR(FP16), NO_SCALAR(FP64), {COUNTER_FP32_ADD, 1e8},
             {COUNTER_FP32_MUL, 0}, {COUNTER_FP32_FMA, 1e8});
    assert_near(VALUE(set, FLOPS_TENSOR), 0);
    assert_near(VALUE(set, FLOPS), 3e8);
    assert_near(VALUE(set, INTENSITY), 1.0 / 6);
    assert_near(VALUE(set, ROOF_PCT), 90);
    const struct roofline *roofline = &set->measurements.items[0]->roofline;
    assert_int_equal(roofline->bound, BOUND_MEMORY);
    assert_near(roofline->ceilings[CEILING_DRAM], TEST_DRAM_BYTES_PER_S);
    assert_near(roofline->ceilings[CEILING_FP32], TEST_FP32_FLOPS_PER_S);
    assert_near(roofline->ceilings[CEILING_FP16], 2 * TEST_FP32_FLOPS_PER_S);
}

static void a_tensor_kernel_needs_no_scalar_counts(void **state) {
    (void)state;
    MEASURED(set, {COUNTER_DRAM_READ, 1e8}, {COUNTER_DRAM_WRITE, 0}, {COUNTER_TENSOR_ACTIVE, 80},
             {COUNTER_TENSOR_BF16, 8e11}, {COUNTER_TENSOR_BF16_PEAK, 5e5});
    assert_true(isnan(VALUE(set, FLOPS_FP32)));
    assert_near(VALUE(set, INTENSITY), 8000);
    assert_near(VALUE(set, ROOF_PCT), 80);
    assert_int_equal(set->measurements.items[0]->roofline.bound, BOUND_COMPUTE);
    assert_int_equal(set->measurements.items[0]->roofline.precision, CEILING_TENSOR_BF16);
}

static void constants_loaded_by_half_instructions_are_no_arithmetic(void **state) {
    (void)state;
#define ONE_HALF_FMA \
    {COUNTER_THREAD_INSTRUCTIONS, 18}, {COUNTER_FP16_FMA, 1}, {COUNTER_TENSOR_ACTIVE, 0}
    MEASURED(saxpy, NO_SCALAR(FP16), NO_SCALAR(FP32), NO_SCALAR(FP64), ONE_HALF_FMA,
             {COUNTER_FP32_FMA, 1});
    assert_near(VALUE(saxpy, FLOPS), 2);
    MEASURED(haxpy, NO_SCALAR(FP16), NO_SCALAR(FP32), NO_SCALAR(FP64), ONE_HALF_FMA);
    assert_near(VALUE(haxpy, FLOPS_FP16), 4);
}

static void latency_is_blamed_only_when_all_units_idle(void **state) {
    (void)state;
    MEASURED(idle, {COUNTER_DRAM_READ, 1e8}, {COUNTER_DRAM_WRITE, 0}, {COUNTER_ISSUED, 1e6},
             {COUNTER_SHARED_WAVEFRONTS, 0});
    assert_int_equal(idle->measurements.items[0]->roofline.bound, BOUND_LATENCY);
    MEASURED(integer, {COUNTER_DRAM_READ, 1e8}, {COUNTER_DRAM_WRITE, 0}, {COUNTER_ISSUED, 1e9});
    assert_int_equal(integer->measurements.items[0]->roofline.bound, BOUND_COMPUTE);
    MEASURED(unseen, {COUNTER_DRAM_READ, 1e8}, {COUNTER_DRAM_WRITE, 0}, {COUNTER_ISSUED, 1e6});
    assert_int_equal(unseen->measurements.items[0]->roofline.bound, BOUND_UNKNOWN);
}

static void samples_carry_errors_and_only_bound_arithmetic(void **state) {
    (void)state;
    MEASURED(set, {COUNTER_DRAM_READ, 1e8, 1e6}, {COUNTER_DRAM_WRITE, 1e8, 2e6},
             {COUNTER_FMA_PIPE, 75, 3}, {COUNTER_TENSOR_ACTIVE, 0}, {COUNTER_LOAD_SECTORS, 400, 10},
             {COUNTER_LOAD_REQUESTS, 100, 100});
    const struct measurement *measurement = set->measurements.items[0];
    assert_int_equal(measurement->metrics[METRIC_DRAM_BYTES].method, METHOD_SAMPLED);
    assert_near(measurement->metrics[METRIC_DRAM_BYTES].error, 3e6);
    assert_contains(MISSING(set, FLOPS), "samples");
    assert_contains(MISSING(set, LOAD_SECTORS_PER_REQUEST), "samples");
    assert_true(measurement->roofline.is_upper_bound);
    assert_near(measurement->roofline.flop_rate, 0.75 * TEST_FP32_FLOPS_PER_S);
    assert_int_equal(measurement->roofline.bound, BOUND_COMPUTE);
    double error;
    assert_ok(db_read_real(set_db,
                           "SELECT error FROM kernel_metrics WHERE metric = 'dram_bytes'"
                           " AND method = 'sampled' AND kernel_id IS NULL",
                           &error));
    assert_near(error, 3e6);
}

static double some_counter(void) {
    return drand48() < 0.2 ? 0 : exp(25 * drand48());
}

/* Whatever counters there are, a metric is a number or has a reason, and never both. */
static void any_counters_give_sound_metrics(void **state) {
    (void)state;
    srand48(1);
    AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, "");
    for (int round = 0; round < 200; round++) {
        struct test_counter counters[COUNTER_COUNT];
        size_t count = 0;
        for (int counter = 0; counter < COUNTER_COUNT; counter++)
            if (drand48() < 0.85)
                counters[count++] = (struct test_counter){counter, some_counter(), round % 2};
        test_measurement(db, TEST_SHAPE(db, "k"), 1 + lrand48(), counters, count);
    }
    LOADED(set, db);
    VEC_FOREACH (item, &set->measurements) {
        const struct quantity *metrics = (*item)->metrics;
        for (int metric = 0; metric < METRIC_COUNT; metric++) {
            struct quantity quantity = metrics[metric];
            assert_true(quantity_known(quantity) != (quantity.missing != NULL));
            assert_false(quantity.value < 0 || isinf(quantity.value));
            assert_true(quantity.error >= 0 && isfinite(quantity.error));
        }
        assert_false(metrics[METRIC_LOAD_EFFICIENCY].value > 100);
        assert_false(metrics[METRIC_ROOF_PCT].value < metrics[METRIC_DRAM_PCT].value);
    }
}

static void every_metric_is_defined_once(void **state) {
    (void)state;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        const struct metric_info *info = &metric_table[metric];
        assert_true(info->title && info->formula && info->formula_text && info->explanation);
        assert_int_equal(metric_find(info->name), metric);
    }
    assert_int_equal(metric_find("FLOPS_fp32"), METRIC_FLOPS_FP32);
    assert_int_equal(metric_find("speed"), METRIC_COUNT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(efficiency_is_judged_against_the_access_width),
        cmocka_unit_test(what_is_missing_says_why),
        cmocka_unit_test(a_streaming_kernel_is_bound_by_memory),
        cmocka_unit_test(a_tensor_kernel_needs_no_scalar_counts),
        cmocka_unit_test(constants_loaded_by_half_instructions_are_no_arithmetic),
        cmocka_unit_test(latency_is_blamed_only_when_all_units_idle),
        cmocka_unit_test(samples_carry_errors_and_only_bound_arithmetic),
        cmocka_unit_test(any_counters_give_sound_metrics),
        cmocka_unit_test(every_metric_is_defined_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
