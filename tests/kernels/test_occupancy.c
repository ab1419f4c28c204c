#include "tests/kernels/loaded.h"

#define OF(set, id) (&kernel_set_shape(set, id)->occupancy)

static void each_limiter_is_named_with_its_remedy(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, "");
    TEST_SHAPE(db, "full");
    TEST_SHAPE(db, "registers", .registers = 128);
    TEST_SHAPE(db, "shared", .shared_bytes = 100 << 10);
    TEST_SHAPE(db, "tiny", .blocks = 9999, .threads = 32);
    LOADED(set, db);
    assert_near(OF(set, 1)->theoretical_pct, 100);
    assert_int_equal(OF(set, 1)->limiter, LIMITER_NONE);
    assert_null(occupancy_advice(OF(set, 1)));

    assert_near(OF(set, 2)->theoretical_pct, 25);
    assert_int_equal(OF(set, 2)->limiter, LIMITER_REGISTERS);
    assert_int_equal(OF(set, 2)->better[KNOB_REGISTERS].setting, 80);
    assert_near(OF(set, 2)->better[KNOB_REGISTERS].pct, 37.5);

    /* Three blocks share 228 KiB, and each has 1 KiB reserved. */
    assert_int_equal(OF(set, 3)->limiter, LIMITER_SHARED_MEMORY);
    assert_int_equal(OF(set, 3)->better[KNOB_SHARED_BYTES].setting, 75 << 10);

    assert_near(OF(set, 4)->theoretical_pct, 50);
    assert_int_equal(OF(set, 4)->limiter, LIMITER_BLOCK_SIZE);
    AUTO_FREE char *advice = occupancy_advice(OF(set, 4));
    assert_contains(advice, "64 threads");
}

static void the_carveout_and_clusters_count(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, "");
    for (int i = 0; i < 3; i++)
        TEST_SHAPE(db, "k", .shared_bytes = 15 << 10);
    assert_ok(db_execute(db, "UPDATE shapes SET carveout_pct = 25 WHERE id = 2;"
                             "UPDATE shapes SET cluster_x = 8, cluster_y = 1, cluster_z = 1,"
                             "  max_active_clusters = 120 WHERE id = 3"));
    LOADED(set, db);
    assert_near(OF(set, 1)->theoretical_pct, 100);
    assert_near(OF(set, 2)->theoretical_pct, 50);
    assert_near(OF(set, 3)->theoretical_pct, 100.0 * 960 / 1056);
    assert_int_equal(OF(set, 3)->limiter, LIMITER_CLUSTERS);
}

static void waves_and_the_tail_follow_from_the_grid(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, "");
    TEST_SHAPE(db, "k", .blocks = 132 * 8 * 5 / 4);
    TEST_SHAPE(db, "k", .blocks = 4);
    LOADED(set, db);
    assert_near(OF(set, 1)->waves, 1.25);
    assert_near(OF(set, 1)->tail_pct, 37.5);
    assert_near(OF(set, 1)->grid_pct, 100);
    assert_near(OF(set, 2)->grid_pct, 12.5);
    assert_int_equal(OF(set, 2)->curves_id, 1);
}

static void an_unknown_device_has_no_occupancy(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, "UPDATE devices SET compute_major = 99");
    TEST_SHAPE(db, "k");
    LOADED(set, db);
    assert_non_null(shape_metric(set->shapes.items[0], METRIC_THEORETICAL_OCCUPANCY).missing);
}

/* Each curve passes through its shape's own point, and each remedy gives what it promises. */
static void curves_and_remedies_agree_with_the_calculator(void **state) {
    (void)state;
    srand48(3);
    for (int round = 0; round < 30; round++) {
        AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, "");
        const int64_t now[KNOB_COUNT] = {32 * (1 + lrand48() % 16), 16 + lrand48() % 112,
                                         lrand48() % 120000 * (round % 2)};
        TEST_SHAPE(db, "k", NULL, 1, now[0], now[1], now[2]);
        LOADED(set, db);
        CLEANUP(occupancy_curves_release) struct occupancy_curves curves = {0};
        assert_ok(occupancy_curves_load(db, OF(set, 1), &curves));
        for (int knob = 0; knob < KNOB_COUNT; knob++) {
            const struct occupancy_point *point = curves.points[knob].items;
            while (point->setting < now[knob])
                point++;
            assert_near(point->pct, OF(set, 1)->theoretical_pct);

            struct occupancy_point better = OF(set, 1)->better[knob];
            if (isnan(better.pct))
                continue;
            int64_t next[KNOB_COUNT] = {now[0], now[1], now[2]};
            next[knob] = better.setting;
            int64_t id = TEST_SHAPE(db, "k", NULL, 1, next[0], next[1], next[2]);
            LOADED(changed, db);
            assert_near(OF(changed, id)->theoretical_pct, better.pct);
            assert_true(better.pct > point->pct);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_limiter_is_named_with_its_remedy),
        cmocka_unit_test(the_carveout_and_clusters_count),
        cmocka_unit_test(waves_and_the_tail_follow_from_the_grid),
        cmocka_unit_test(an_unknown_device_has_no_occupancy),
        cmocka_unit_test(curves_and_remedies_agree_with_the_calculator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
