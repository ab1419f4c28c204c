#include "analyzer/compare/statistics.h"
#include "collector/durations.h"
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

/* How the work of a launch changes from the start of a run, 0, to its end, 1. */
struct plot {
    int launches;
    double slope, step_at, step, scatter, rare_share, rare;
};

struct times {
    struct reading launch, total;
};

/* With a stall, and some launches that ran under the counters and so are in no block. */
static struct times plotted_run(struct plot plot, double scale) {
    struct blocks digest = {0};
    double level = 1e5 * scale * (1 + RUN_NOISE * normal()), total_ns = 0;
    int stall = (int)(drand48() * plot.launches), counted = (int)(drand48() * plot.launches);
    int counted_end = counted + (int)(drand48() * 6);
    for (int i = 0; i < plot.launches; i++) {
        double at = (double)i / plot.launches;
        double ns = level * (1 + plot.slope * at + plot.step * (at >= plot.step_at)) *
                    exp(plot.scatter * normal()) * (1 + plot.rare * (drand48() < plot.rare_share));
        ns += 3e5 * (i == stall);
        total_ns += ns;
        if (i < counted || i >= counted_end)
            blocks_add(&digest, (int64_t)ns);
    }
    struct time_block blocks[TIME_BLOCKS_MAX];
    size_t count = 0;
    VEC_FOREACH (spread, &digest.spreads)
        blocks[count++] = (struct time_block){spread->count, spread->total};
    VEC_FREE(&digest.spreads);
    struct reading steady = steady_time(blocks, count);
    return (struct times){steady, total_time(total_ns, plot.launches, steady, blocks, count)};
}

static bool fails(struct times before, struct times after) {
    double risk = shared_risk(2, 0.5);
    return time_ratio(before.launch, after.launch, RUN_NOISE, risk).low > 1.01 ||
           time_ratio(before.total, after.total, RUN_NOISE, risk).low > 1.01;
}

static void a_course_that_repeats_raises_no_alarm(void **state) {
    (void)state;
    enum { TRIALS = 2000 };
    srand48(4);
    int alarms = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        /* Some lengths lie where the blocks are about to double. */
        struct plot plot = {.launches =
                                trial % 3 ? (int)exp(3 + 4 * drand48()) : (64 << trial % 4) + 3,
                            .slope = drand48() < 0.5 ? 0 : 9 * drand48(),
                            .step_at = drand48(),
                            .step = drand48() < 0.5 ? 0 : 9 * drand48(),
                            .scatter = drand48() < 0.7 ? 0.005 : drand48() / 2,
                            .rare_share = drand48() < 0.7 ? 0 : drand48() / 10,
                            .rare = 20 * drand48()};
        alarms += fails(plotted_run(plot, 1), plotted_run(plot, 1));
    }
    assert_in_range(alarms, 0, TRIALS / 100);
}

static void a_slowdown_does_not_hide_in_its_own_scatter(void **state) {
    (void)state;
    srand48(5);
    for (int launches = 100; launches < 3000; launches += 97) {
        struct plot flat = {launches, .scatter = 0.005}, late = flat, end = flat, growing = flat;
        late.step_at = 0.7, late.step = 2;
        end.step_at = 0.9, end.step = 5;
        growing.slope = 9;
        assert_true(fails(plotted_run(flat, 1), plotted_run(late, 1)));
        assert_true(fails(plotted_run(flat, 1), plotted_run(end, 1)));
        assert_true(fails(plotted_run(growing, 1), plotted_run(growing, 1.5)));
    }
}

static void a_long_warm_up_is_no_slowdown(void **state) {
    (void)state;
    srand48(6);
    struct plot flat = {1000, .scatter = 0.005}, cold = flat;
    cold.step_at = 0.45, cold.step = -0.5;
    assert_false(fails(plotted_run(flat, 1), plotted_run(cold, 2)));
}

static void a_slower_run_more_never_makes_a_pass(void **state) {
    (void)state;
    for (int runs = 1; runs < 5; runs++) {
        struct reading after = reading_of(2e5, 0);
        for (int i = 0; i < runs; i++)
            reading_merge(&after, reading_of(1.1e5, 0));
        assert_true(time_ratio(reading_of(1e5, 0), after, RUN_NOISE, FAMILY_RISK).low > 1.05);
        assert_true(time_ratio(reading_of(1.1e5, 0), after, RUN_NOISE, FAMILY_RISK).low < 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(student_limits_equal_the_tables),
        cmocka_unit_test(risks_add_up_to_the_family_s),
        cmocka_unit_test(merging_equals_the_statistics_of_all_runs),
        cmocka_unit_test(many_kernels_keep_the_risk_and_the_power),
        cmocka_unit_test(work_that_comes_in_rounds_is_no_noise),
        cmocka_unit_test(more_runs_narrow_the_interval),
        cmocka_unit_test(a_course_that_repeats_raises_no_alarm),
        cmocka_unit_test(a_slowdown_does_not_hide_in_its_own_scatter),
        cmocka_unit_test(a_long_warm_up_is_no_slowdown),
        cmocka_unit_test(a_slower_run_more_never_makes_a_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
