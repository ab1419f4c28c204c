#include "analyzer/sampled/symmetric.h"
#include "tests/sampling/world.h"

enum { MAX_KERNELS = 30, SEEDS = 40 };

static double mean_reads(const struct kernel_model *kernel) {
    return kernel->total_read_bytes / kernel->launches;
}

/* Missing is allowed; wrong is not. Returns whether it is known and within a tenth. */
static bool assert_honest(struct quantity found, double truth) {
    if (!quantity_known(found))
        return false;
    assert_int_equal(found.method, METHOD_SAMPLED);
    if (fabs(found.value - truth) > found.error + 1e-9 * truth)
        fail_msg("%g ± %g does not hold %g", found.value, found.error, truth);
    return fabs(found.value - truth) <= 0.1 * truth;
}

static bool assert_honest_kernel(const struct kernel_set *set, const struct kernel_model *kernel) {
    bool reads =
        assert_honest(kernel_metric(set, kernel, METRIC_DRAM_READ_BYTES), mean_reads(kernel));
    return assert_honest(kernel_metric(set, kernel, METRIC_ACHIEVED_OCCUPANCY),
                         kernel->occupancy_pct) &&
           reads;
}

static struct kernel_model random_kernel(struct world *world, double shortest_ns,
                                         double longest_ns) {
    double ns = exp(world_random(world, log(shortest_ns), log(longest_ns)));
    struct kernel_model kernel =
        world_kernel(world, ns, ns * world_random(world, 300, 3000), world_random(world, 15, 95));
    kernel.skew = world_random(world, -1, 1);
    return kernel;
}

/* A loop in which shapes recur, with another cost in each place. */
static void run_random_loop(struct world *world, struct kernel_model *kernels, size_t count,
                            double longest_gap_ns) {
    struct {
        struct kernel_model *kernel;
        double scale;
    } steps[2 * MAX_KERNELS];
    for (size_t i = 0; i < 2 * count; i++) {
        steps[i].kernel = &kernels[i < count ? i : (size_t)world_random(world, 0, (double)count)];
        steps[i].scale = world_random(world, 0.3, 1);
    }
    world->clock_error_ns = (int64_t)world_random(world, -1000, 1000);
    while (world->now_ns < 2000000000)
        for (size_t i = 0; i < 2 * count; i++)
            world_launch(world, steps[i].kernel, steps[i].scale,
                         (int64_t)world_random(world, 0, longest_gap_ns));
}

static void every_value_shown_lies_within_its_error(void **state) {
    (void)state;
    for (int seed = 0; seed < SEEDS; seed++) {
        WORLD(world, seed);
        struct kernel_model kernels[MAX_KERNELS];
        size_t count = (size_t)world_random(&world, 2, MAX_KERNELS);
        for (size_t i = 0; i < count; i++)
            kernels[i] = random_kernel(&world, 3000, seed % 4 ? 100000 : 2000000);
        run_random_loop(&world, kernels, count, seed % 2 ? 500 : 40000);
        OBSERVED(set, &world);
        for (size_t i = 0; i < count; i++)
            assert_honest_kernel(set, &kernels[i]);
    }
}

static void kernels_of_50_us_are_within_a_tenth(void **state) {
    (void)state;
    for (int seed = 0; seed < SEEDS / 4; seed++) {
        WORLD(world, seed);
        struct kernel_model kernels[8];
        for (size_t i = 0; i < COUNT_OF(kernels); i++)
            kernels[i] = random_kernel(&world, 50000, 300000);
        run_random_loop(&world, kernels, COUNT_OF(kernels), 500);
        OBSERVED(set, &world);
        double close_ns = 0;
        for (size_t i = 0; i < COUNT_OF(kernels); i++)
            if (assert_honest_kernel(set, &kernels[i]))
                close_ns += kernels[i].launches * kernels[i].duration_ns;
        assert_true(close_ns >= 0.9 * set->stats.total_ns);
    }
}

static void single_launches_need_samples_of_their_own(void **state) {
    (void)state;
    WORLD(world, 1);
    struct kernel_model alone = world_kernel(&world, 20000, 3e7, 50);
    struct kernel_model lasting = world_kernel(&world, 2e7, 1e10, 80);
    struct kernel_model crowded = world_kernel(&world, 20000, 3e7, 50);
    world_launch(&world, &alone, 1, 2000000);
    world_launch(&world, &lasting, 1, 0);
    world_launch(&world, &crowded, 1, 0);
    OBSERVED(set, &world);
    assert_true(assert_honest_kernel(set, &alone));
    assert_true(assert_honest_kernel(set, &lasting));
    struct quantity reads = kernel_metric(set, &crowded, METRIC_DRAM_READ_BYTES);
    assert_false(quantity_known(reads));
    assert_contains(reads.missing, "cannot tell it apart");
}

static void one_shape_with_two_amounts_of_work_has_two_measurements(void **state) {
    (void)state;
    WORLD(world, 2);
    struct kernel_model small = world_kernel(&world, 60000, 5e7, 50), large = small;
    large.duration_ns *= 4;
    large.read_bytes *= 10;
    for (int i = 0; i < 4000; i++)
        world_launch(&world, i % 2 ? &small : &large, 1, 20000);
    OBSERVED(set, &world);
    assert_int_equal(set->measurements.count, 2);
    assert_true(assert_honest(set->measurements.items[0]->metrics[METRIC_DRAM_READ_BYTES],
                              mean_reads(&large)));
    assert_true(assert_honest(set->measurements.items[1]->metrics[METRIC_DRAM_READ_BYTES],
                              mean_reads(&small)));
}

static void kernels_that_run_together_are_never_wrong(void **state) {
    (void)state;
    for (int seed = 0; seed < SEEDS / 2; seed++) {
        WORLD(world, seed);
        struct kernel_model a = random_kernel(&world, 80000, 120000),
                            b = random_kernel(&world, 80000, 120000);
        for (int i = 0; i < 3000; i++) {
            int64_t start_ns = world.now_ns;
            world_launch(&world, &a, 1, 0);
            world.now_ns = start_ns + (int64_t)world_random(&world, 0, seed % 2 ? 2000 : 100000);
            world_launch(&world, &b, 1, 60000);
        }
        OBSERVED(set, &world);
        assert_honest_kernel(set, &a);
        assert_honest_kernel(set, &b);
    }
}

static void inseparable_kernels_are_reported_as_a_run_in_their_range(void **state) {
    (void)state;
    WORLD(world, 3);
    struct kernel_model tiny[40], large = world_kernel(&world, 150000, 1e8, 30);
    for (size_t i = 0; i < COUNT_OF(tiny); i++)
        tiny[i] = world_kernel(&world, 1200, i % 2 ? 1e6 : 3e6, 60);
    assert_ok(db_execute(world.db, "INSERT INTO range_paths VALUES (1, NULL, 'optimizer');"
                                   "UPDATE origins SET range_path_id = 1 WHERE id > 1"));
    for (int round = 0; round < 2000; round++) {
        world_launch(&world, &large, 1, 500);
        for (size_t i = 0; i < COUNT_OF(tiny); i++)
            world_launch(&world, &tiny[i], 1, 500);
    }
    OBSERVED(set, &world);
    assert_true(assert_honest_kernel(set, &large));
    assert_false(quantity_known(kernel_metric(set, &tiny[7], METRIC_DRAM_READ_BYTES)));

    /* A second derive, as after a merge, replaces the first. */
    assert_ok(sampled_derive(world.db));
    CLEANUP(sampled_clear) struct sampled sampled = {0};
    assert_ok(sampled_load(world.db, &sampled));
    assert_int_equal(sampled.groups.count, 1);
    const struct sampled_group *group = sampled.groups.items;
    assert_string_equal(group->range, "optimizer");
    assert_near(group->kernels, 40);
    assert_true(assert_honest(group->counters[COUNTER_DRAM_READ], 8e7));
    assert_true(assert_honest(group->counters[COUNTER_OCCUPANCY], 60));
}

static void more_shapes_than_one_system_holds_are_all_solved(void **state) {
    (void)state;
    WORLD(world, 4);
    enum { COUNT = 500 };
    AUTO_FREE struct kernel_model *kernels = NEW(struct kernel_model, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        kernels[i] = random_kernel(&world, 60000, 120000);
    for (int i = 0; i < 150 * COUNT; i++)
        world_launch(&world, &kernels[i % COUNT], 1, (int64_t)world_random(&world, 0, 30000));
    OBSERVED(set, &world);
    size_t close = 0;
    for (size_t i = 0; i < COUNT; i++)
        close += assert_honest_kernel(set, &kernels[i]);
    assert_true(close >= COUNT * 95 / 100);
}

static void damaged_samples_give_no_wrong_turn(void **state) {
    (void)state;
    static const char *const damage[] = {
        "UPDATE device_samples SET dram_read_bytes = -1e300, sm_active_ns = 'x' WHERE id % 7 = 0",
        "UPDATE device_samples SET sm_cycles = id % 3 * 9e18, metric_set = id % 40 - 3",
        "UPDATE device_samples SET start_ns = 9223372036854775807 - id % 2 WHERE id % 5 = 0",
        "UPDATE device_samples SET duration_ns = id % 3 * 4611686018427387904 WHERE id % 11 = 0",
        "UPDATE launches SET duration_ns = 1 << 59, shape_id = id % 9 - 2 WHERE id % 50 = 0",
        "UPDATE shape_histogram SET launches = 0, total_ns = -5",
    };
    for (size_t i = 0; i < COUNT_OF(damage); i++) {
        WORLD(world, 5);
        struct kernel_model kernel = world_kernel(&world, 90000, 1e8, 50);
        for (int round = 0; round < 500; round++)
            world_launch(&world, &kernel, 1, 5000);
        OBSERVED(set, &world);
        assert_ok(db_execute(world.db, damage[i]));
        assert_ok(sampled_derive(world.db));
        int64_t unsound;
        assert_ok(db_read_int(
            world.db, "SELECT count(*) FROM counter_values WHERE NOT (value >= 0 AND error >= 0)",
            &unsound));
        assert_int_equal(unsound, 0);
    }
}

static void inverses_multiply_to_the_identity(void **state) {
    (void)state;
    enum { SIZE = 23 };
    WORLD(world, 6);
    double matrix[SIZE][SIZE], inverse[SIZE][SIZE];
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j <= i; j++)
            matrix[i][j] = matrix[j][i] = world_random(&world, -1, 1) + (i == j) * SIZE;
    memcpy(inverse, matrix, sizeof matrix);
    assert_true(symmetric_invert((double *)inverse, SIZE));
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++) {
            double sum = 0;
            for (int k = 0; k < SIZE; k++)
                sum += matrix[i][k] * inverse[k][j];
            assert_true(fabs(sum - (i == j)) < 1e-12);
        }
    assert_false(symmetric_invert((double[]){1, 2, 2, 1}, 2));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_value_shown_lies_within_its_error),
        cmocka_unit_test(kernels_of_50_us_are_within_a_tenth),
        cmocka_unit_test(single_launches_need_samples_of_their_own),
        cmocka_unit_test(one_shape_with_two_amounts_of_work_has_two_measurements),
        cmocka_unit_test(kernels_that_run_together_are_never_wrong),
        cmocka_unit_test(inseparable_kernels_are_reported_as_a_run_in_their_range),
        cmocka_unit_test(more_shapes_than_one_system_holds_are_all_solved),
        cmocka_unit_test(damaged_samples_give_no_wrong_turn),
        cmocka_unit_test(inverses_multiply_to_the_identity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
