#include "analyzer/compare/statistics.h"
#include "tests/support/testing.h"

#define RUN_NOISE 0.004

static double normal(void) {
    return sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
}

/* A slow start, launches that depend on the one before, a stall, and a level of the run's own. */
static struct reading simulated_run(double ns) {
    enum { BLOCKS = 50, LAUNCHES = 4 };
    struct time_block blocks[BLOCKS] = {0};
    double level = ns * (1 + RUN_NOISE * normal()), wander = 0, cold = drand48();
    int stall = (int)(drand48() * BLOCKS * LAUNCHES);
    for (int i = 0; i < BLOCKS * LAUNCHES; i++) {
        wander = 0.9 * wander + 0.003 * normal();
        blocks[i / LAUNCHES].launches++;
        blocks[i / LAUNCHES].total_ns +=
            level * (1 + wander + cold * exp(-i / 6.0) + 20 * (i == stall));
    }
    return steady_time(blocks, BLOCKS);
}

static void student_limits_equal_the_tables(void **state) {
    (void)state;
    assert_true(fabs(student_limit(0.05, 12) - 2.179) < 0.001);
    assert_true(fabs(student_limit(0.001, 20) - 3.850) < 0.001);
    assert_true(fabs(student_limit(0.01, 1000) - 2.581) < 0.001);
}

static void risks_add_up_to_the_family_s(void **state) {
    (void)state;
    assert_near(shared_risk(3, 0.7) + shared_risk(3, 0.2) + shared_risk(3, 0.1), FAMILY_RISK);
}

static void merging_equals_the_statistics_of_all_runs(void **state) {
    (void)state;
    srand48(1);
    for (int trial = 0; trial < 100; trial++) {
        struct reading parts[2] = {0};
        double sum = 0, squares = 0, high = 0;
        int runs = 2 + trial % 9;
        for (int i = 0; i < runs; i++) {
            double value = 100 * drand48();
            reading_merge(&parts[drand48() < 0.5], reading_of(value, 0));
            sum += value;
            squares += value * value;
            high = fmax(high, value);
        }
        reading_merge(&parts[0], parts[1]);
        assert_int_equal(parts[0].runs, runs);
        assert_near(parts[0].value, sum / runs);
        assert_near(parts[0].high, high);
        assert_near(parts[0].spread, sqrt((squares - sum * sum / runs) / (runs - 1)));
    }
}

static void many_kernels_keep_the_risk_and_the_power(void **state) {
    (void)state;
    enum { TRIALS = 200, KERNELS = 20 };
    srand48(2);
    int alarms = 0, caught = 0;
    double risk = shared_risk(KERNELS, 1.0 / KERNELS);
    for (int trial = 0; trial < TRIALS; trial++) {
        bool alarm = false;
        for (int kernel = 0; kernel < KERNELS; kernel++)
            alarm |= time_ratio(simulated_run(1e5), simulated_run(1e5), RUN_NOISE, risk).low > 1;
        alarms += alarm;
        caught += time_ratio(simulated_run(1e5), simulated_run(1.05e5), RUN_NOISE, risk).low > 1;
    }
    assert_in_range(alarms, 0, TRIALS / 100);
    assert_in_range(caught, TRIALS * 95 / 100, TRIALS);
}

static void work_that_comes_in_rounds_is_no_noise(void **state) {
    (void)state;
    for (int period = 2; period <= 7; period++) {
        struct time_block blocks[60] = {0};
        for (int i = 0; i < 240; i++) {
            blocks[i / 4].launches++;
            blocks[i / 4].total_ns += i % period ? 1e5 : 1e5 * (1 + period);
        }
        struct reading time = steady_time(blocks, COUNT_OF(blocks));
        assert_near(time.value, 2e5);
        assert_true(time.error < 100);
    }
}

static void more_runs_narrow_the_interval(void **state) {
    (void)state;
    srand48(3);
    struct reading before = simulated_run(1e5), after = simulated_run(1e5);
    struct ratio one = time_ratio(before, after, RUN_NOISE, FAMILY_RISK);
    for (int i = 0; i < 8; i++) {
        reading_merge(&before, simulated_run(1e5));
        reading_merge(&after, simulated_run(1e5));
    }
    struct ratio nine = time_ratio(before, after, RUN_NOISE, FAMILY_RISK);
    assert_true(nine.high - nine.low < (one.high - one.low) / 2);
    assert_true(nine.low < 1 && nine.high > 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(student_limits_equal_the_tables),
        cmocka_unit_test(risks_add_up_to_the_family_s),
        cmocka_unit_test(merging_equals_the_statistics_of_all_runs),
        cmocka_unit_test(many_kernels_keep_the_risk_and_the_power),
        cmocka_unit_test(work_that_comes_in_rounds_is_no_noise),
        cmocka_unit_test(more_runs_narrow_the_interval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
