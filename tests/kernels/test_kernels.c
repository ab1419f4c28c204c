#include "analyzer/coverage.h"
#include "analyzer/names.h"
#include "tests/kernels/loaded.h"

static void shapes_and_sites_add_up_to_their_kernel(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, "");
    test_launches(db, TEST_SHAPE(db, "small()"), 1, 50);
    test_launches(db, TEST_SHAPE(db, "big()", "main at a.cu:1", .blocks = 1), 2, 100);
    test_launches(db, TEST_SHAPE(db, "big()", "main at a.cu:2", .blocks = 2), 1, 300);
    test_launches(db, TEST_SHAPE(db, "big()", "main at a.cu:1", .blocks = 3), 1, 300);
    LOADED(set, db);
    const struct kernel *big = set->kernels.items[0];
    assert_string_equal(big->short_name, "big");
    assert_near(big->stats.mean_ns, 200);
    assert_near(big->stats.stddev_ns, sqrt(4e4 / 3));
    assert_near(big->stats.min_ns, 100);
    assert_int_equal(big->sites.count, 2);
    assert_string_equal(site_list_top(&big->sites), "main at a.cu:1");
    assert_near(big->sites.items[0].total_ns, 500);
    assert_string_equal(shape_label(big->shapes.items[0]).text, "<<<2, 256>>>");
    assert_null(site_list_top(&set->kernels.items[1]->sites));
    assert_near(set->stats.total_ns, 850);
}

static void a_measurement_stands_only_for_launches_like_it(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, "");
    int64_t shape = TEST_SHAPE(db, "loop");
    test_launches(db, shape, 1, 130000); /* The first, cold launch. */
    test_launches(db, shape, 9, 100000);
    test_launches(db, shape, 5, 1000000);
    test_launches(db, shape, 1, 9000000);
    TEST_MEASUREMENT(db, shape, 130000, {COUNTER_OCCUPANCY, 10});
    TEST_MEASUREMENT(db, shape, 1000000, {COUNTER_OCCUPANCY, 90});
    LOADED(set, db);
    assert_near(set->measurements.items[0]->launches, 5);
    assert_near(set->measurements.items[1]->launches, 10);
    assert_near(shape_metric(set->shapes.items[0], METRIC_ACHIEVED_OCCUPANCY).value, 90);

    CLEANUP(coverage_release) struct coverage coverage = coverage_of(set);
    assert_near(coverage.measured_pct, 100 * 6.03 / 15.03);
    assert_near(coverage.shapes.items[0].total_ns, 9e6);
    assert_contains(coverage.shapes.items[0].reason, "longer or shorter");
    int64_t launch;
    assert_ok(db_read_int(db,
                          "SELECT kernel_id FROM kernel_metrics WHERE value = 90"
                          " AND metric = 'achieved_occupancy_pct' AND method = 'exact'",
                          &launch));
    assert_int_equal(launch, 11);
}

static void measurements_of_the_same_work_become_one(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, "");
    int64_t shape = TEST_SHAPE(db, "gemm");
    test_launches(db, shape, 3, 73000);
    test_launches(db, shape, 1, 80000);
    test_launches(db, shape, 2, 91000);
    TEST_MEASUREMENT(db, shape, 80000, {COUNTER_LOAD_SECTORS, 1001});
    TEST_MEASUREMENT(db, shape, 73000, {COUNTER_LOAD_SECTORS, 1000}, {COUNTER_OCCUPANCY, 50});
    TEST_MEASUREMENT(db, shape, 91000, {COUNTER_LOAD_SECTORS, 1300}, {COUNTER_OCCUPANCY, 60});
    LOADED(set, db);
    assert_int_equal(set->measurements.count, 2);
    assert_near(set->measurements.items[0]->launches, 4);
    assert_near(set->measurements.items[0]->duration_ns, 73000);
}

static bool wants_sampling(enum skip_reason reason) {
    AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, "");
    test_launches(db, TEST_SHAPE(db, "k", .skip_reason = skip_reason_words[reason]), 1, 1000);
    LOADED(set, db);
    CLEANUP(coverage_release) struct coverage coverage = coverage_of(set);
    return coverage.wants_sampling;
}

static void sampling_is_offered_only_where_it_would_help(void **state) {
    (void)state;
    assert_true(wants_sampling(SKIP_GRAPH));
    assert_false(wants_sampling(SKIP_UNAVAILABLE));
    assert_false(wants_sampling(SKIP_NOT_CHOSEN));
}

static void long_names_become_readable(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"add(float const*, float*, int)", "add"},
        {"triton_poi_fused_add_0", "triton_poi_fused_add_0"},
        {"void (anonymous namespace)::tile<32, std::complex<float> >(float*)",
         "tile<32, complex<float>>"},
        {"void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>, "
         "std::array<char*, 3ul> >(int, at::native::CUDAFunctor_add<float>, std::array<char*, "
         "3ul>)",
         "vectorized_elementwise_kernel<CUDAFunctor_add>"},
        {"void at::native::elementwise_kernel<128, 2, at::native::gpu_kernel_impl_nocast<"
         "at::native::direct_copy_kernel_cuda(at::TensorIteratorBase&)::{lambda()#3}>(int)>(int)",
         "elementwise_kernel<direct_copy_kernel_cuda>"},
        {"void k<1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, true, float>(int)", "k<…>"},
        {"void cutlass::Kernel2<cutlass_80_simt_sgemm_256x128_8x4_nn_align1>(Params)",
         "cutlass_80_simt_sgemm_256x128_8x4_nn_align1"},
        {"sm80_xmma_gemm_tn_n_tilesize64x64x8_stage3_execute_kernel__5x_cublas",
         "sm80_xmma_gemm_tn_n_tilesize64x64x8"},
        {"(", "("},
        {"", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *name = kernel_short_name(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
    }
}

static void short_names_are_never_empty_or_alike(void **state) {
    (void)state;
    srand48(2);
    AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, "");
    for (int i = 0; i < 500; i++) {
        char name[12] = "";
        for (int at = lrand48() % 11; at >= 0; at--)
            name[at] = "ab<>()::, "[lrand48() % 10];
        TEST_SHAPE(db, name);
    }
    LOADED(set, db);
    VEC_FOREACH (kernel, &set->kernels) {
        assert_true(*(*kernel)->short_name);
        for (struct kernel **other = set->kernels.items; other < kernel; other++)
            assert_string_not_equal((*other)->short_name, (*kernel)->short_name);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_and_sites_add_up_to_their_kernel),
        cmocka_unit_test(a_measurement_stands_only_for_launches_like_it),
        cmocka_unit_test(measurements_of_the_same_work_become_one),
        cmocka_unit_test(sampling_is_offered_only_where_it_would_help),
        cmocka_unit_test(long_names_become_readable),
        cmocka_unit_test(short_names_are_never_empty_or_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
