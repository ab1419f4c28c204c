#include "analyzer/gate/rules.h"
#include "tests/gates/support.h"

static struct error *parse(const char *text) {
    CLEANUP(rules_clear) struct rules rules = {0};
    return rules_parse(text, strlen(text), &rules);
}

static void reads_units(void **state) {
    (void)state;
    static const struct {
        const char *rule;
        double limit, relative, absolute;
    } cases[] = {
        {"time.max = 1.5 ms", 1.5e6},
        {"time.max=20µs", 2e4},
        {"time.max\u00a0= \"2\u00a0s\"", 2e9},
        {"dram_bytes.max: 2 GiB", 0x1p31},
        {"dram_bytes.max = 2gb ; why", 2e9},
        {"dram_bytes.max = 0 # why", 0},
        {"launches.min = 1e3", 1000},
        {"l2_hit_pct.min = 80%", 80},
        {"time.tolerance = 5 %", 0, 0.05},
        {"l2_hit_pct.tolerance = 5 points", 0, 0, 5},
        {"dram_bytes.tolerance = 10%  OR 1 KiB", 0, 0.1, 1024},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *text = text_format("[kernel *]\n%s", cases[i].rule);
        CLEANUP(rules_clear) struct rules rules = {0};
        assert_ok(rules_parse(text, strlen(text), &rules));
        assert_int_equal(rules.list.count, 1);
        assert_near(rules.list.items[0].limit, cases[i].limit);
        assert_near(rules.list.items[0].tolerance.relative, cases[i].relative);
        assert_near(rules.list.items[0].tolerance.absolute, cases[i].absolute);
    }
}

static void mistakes_get_their_line_and_the_nearest_name(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"[run]\n\nlanches.max = 1",
         "line 3: unknown metric 'lanches' of a run; the nearest is 'launches'"},
        {"[run]\r\nlaunches.maks = 1", "line 2: unknown key 'maks'; the nearest is 'max'"},
        {"[run]\nleaked_bytes.max = 1 MIb2", "the nearest is 'MiB'"},
        {"[run]\nwall_time.max = 5", "needs a unit"},
        {"[run]\nlaunches.max = 5 ms", "plain number"},
        {"[run]\nlaunches.max = 1,500", "comma"},
        {"[run]\nlaunches.max = -1", "not a number"},
        {"[run]\nlaunches.max = nan", "not a number"},
        {"[run]\nlaunches.max =", "not a number"},
        {"[run]\nmax_launches = 5", "'launches.max'"},
        {"[run]\ndefault = off", "the nearest is 'defaults'"},
        {"[run]\ndefaults = no", "write on or off"},
        {"[run]\nregisters.max = 5", "no metric of a run"},
        {"[run]\nlaunches\nx.max = 1", "line 2: expected a rule"},
        {"[kernal x]", "line 1: unknown section 'kernal'; the nearest is 'kernel'"},
        {"[kernel]", "needs a pattern"},
        {"[kernel x", "must end in ']'"},
        {"launches.max = 1", "line 1: 'launches.max' needs [run]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(parse(cases[i][0]), cases[i][1]);
    CLEANUP(rules_clear) struct rules rules = {0};
    assert_fails(rules_parse("\xff\xfe[\0r\0", 6, &rules), "UTF-8");
}

static void keeps_long_patterns_whole(void **state) {
    (void)state;
    AUTO_FREE char *pattern = text_format("f<int[4], %0300d>", 7);
    AUTO_FREE char *text = text_format("[kernel %s] ; a [note]\nlaunches.max = 1", pattern);
    CLEANUP(rules_clear) struct rules rules = {0};
    assert_ok(rules_parse(text, strlen(text), &rules));
    assert_string_equal(rules.list.items[0].pattern, pattern);
}

static void limits_hold_for_runs_kernels_and_ranges(void **state) {
    (void)state;
    const char *run = MAKE_RUN("run.db");
    EXPECT_GATE(run, NULL,
                "[run]\nlaunches.max = 200\npeak_memory_bytes.max = 1 MiB\nleaked_bytes.max = 0\n"
                "[kernel copy]\ntime.max = 100 us\nload_sectors_per_request.max = 4\n"
                "[kernel tiny]\nregisters.max = 32\n[range st*]\nlaunches.min = 200\n",
                0, "7 passed");
    EXPECT_GATE(run, NULL, "[kernel *]\ntime.max = 50 us", 1,
                "kernel copy: time is 100 µs; the max is 50.0 µs (line 2)", "app.cu:20");
    EXPECT_GATE(run, NULL, "[range step]\nlaunches.max = 199", 1, "range step: launches is 200");
    EXPECT_GATE(run, NULL, "[run]\ncopy_bytes.max = 1 kB", 1, "app.cu:30");
}

static void what_cannot_be_judged_does_not_pass(void **state) {
    (void)state;
    const char *run = MAKE_RUN("run.db");
    EXPECT_GATE(run, NULL, "[kernel coyp]\ntime.max = 1 s", 2, "line 2: no kernel",
                "nearest is 'copy'");
    EXPECT_GATE(run, NULL, "[range stop]\nlaunches.tolerance = off", 2, "nearest is 'step'");
    EXPECT_GATE(run, NULL, "[kernel *]\ndram_bytes.max = 2 GB", 2, "launched only from graphs");
    EXPECT_GATE(run, run, "[kernel *]\ndram_bytes.tolerance = 5%", 2, "launched only from graphs");
    EXPECT_GATE(run, NULL, "[kernel *]\ndram_bytes.max = 1 MB", 1);
    EXPECT_GATE(run, NULL, "[kernel copy]\nstore_sectors_per_request.max = 4", 2,
                "has this metric");
    EXPECT_GATE(run, NULL, "[run]\nlaunches.tolerance = 0", 2, "needs --baseline");
    EXPECT_GATE(run, NULL, "; nothing\n", 2, "no rule");
}

static void a_limit_needs_counters_for_most_of_a_shape_s_time(void **state) {
    (void)state;
    const char *run = MAKE_RUN("run.db", .sql = "UPDATE shapes SET skip_reason = 'out of budget';"
                                                "UPDATE measurements SET duration_ns = 10000");
    EXPECT_GATE(run, NULL, "[kernel copy]\ndram_bytes.max = 2 GB", 2, "out of budget");
    EXPECT_GATE(run, NULL, "[kernel copy]\ndram_bytes.max = 1 MB", 1);
    run = MAKE_RUN("whole.db", .sql = "UPDATE shapes SET skip_reason = 'out of budget'");
    EXPECT_GATE(run, NULL, "[kernel copy]\ndram_bytes.max = 2 GB", 0);
}

static void expect_in_both_orders(const char *run, const char *other, int status) {
    const char *rules = make_file("limit.ini", "[kernel copy]\ndram_bytes.max = 2 GB");
    RUN_GPUPROF(gate, "gate", run, other, "--rules", rules);
    RUN_GPUPROF(reversed, "gate", other, run, "--rules", rules);
    assert_int_equal(gate.status, status);
    assert_int_equal(reversed.status, status);
}

#define SKIPPED "UPDATE shapes SET skip_reason = 'no budget';"
#define UNCOUNTED SKIPPED "DELETE FROM counter_values; DELETE FROM measurements;"
#define LONGER "UPDATE shape_totals SET total_ns = 2.5 * total_ns;"

static void a_limit_holds_for_every_run_in_any_order(void **state) {
    (void)state;
    const char *whole = MAKE_RUN("whole.db");
    expect_in_both_orders(whole, MAKE_RUN("alike.db", .sql = UNCOUNTED), 0);
    expect_in_both_orders(whole, MAKE_RUN("longer.db", .sql = SKIPPED LONGER), 2);
    expect_in_both_orders(whole, MAKE_RUN("uncounted.db", .sql = UNCOUNTED LONGER), 2);
    const char *more_work =
        "INSERT INTO measurements(id, shape_id, duration_ns, method, ordinals)"
        " SELECT id + 100, shape_id, 5 * duration_ns, method, '77' FROM measurements;"
        "INSERT INTO counter_values(measurement_id, counter, value)"
        " SELECT measurement_id + 100, counter, 1000 * value FROM counter_values";
    expect_in_both_orders(whole, MAKE_RUN("more.db", .sql = more_work), 1);
}

static void tolerances_replace_the_defaults(void **state) {
    (void)state;
    const char *base = MAKE_RUN("base.db"), *slow = MAKE_RUN("slow.db", .copy_ns = 110000);
    EXPECT_GATE(slow, base, "[run]\nkernel_time.tolerance = off\n[kernel *]\ntime.tolerance = 20%",
                0);
    EXPECT_GATE(slow, base,
                "[run]\ndefaults = off\n[kernel *]\ntime.tolerance = 20%\n"
                "[kernel copy]\ntime.tolerance = 2 us",
                1, "1 failed", "(line 6)");
    EXPECT_GATE(slow, base, "[run]\ndefaults = off\n[range step]\nkernel_time.tolerance = 3%", 1,
                "range step: kernel_time", "is kernel copy, launched in main at app.cu:20");
}

static void a_range_s_failure_names_what_is_inside(void **state) {
    (void)state;
    const char *nested = "INSERT INTO range_paths VALUES (2, 1, 'inner');"
                         "INSERT INTO range_totals VALUES (2, 1, 1000);"
                         "UPDATE origins SET range_path_id = 2 WHERE id IN (2, 102, 103)";
    const char *run = MAKE_RUN("run.db", .sql = nested);
    EXPECT_GATE(run, NULL, "[range inner]\nkernel_time.max = 1 us", 1,
                "kernel tiny<int>, launched in main at app.cu:21");
    EXPECT_GATE(run, NULL, "[range step]\nkernel_time.max = 1 us\ncopies.max = 0\nsyncs.max = 0", 1,
                "kernel copy,", "in main at app.cu:30", "in main at app.cu:31");
    /* What grew comes before what is largest. */
    EXPECT_GATE(run,
                MAKE_RUN("fewer.db", .sql = "UPDATE shape_totals SET launches = 9 WHERE "
                                            "shape_id = 2; UPDATE launch_totals SET "
                                            "launches = 9 WHERE shape_id = 2"),
                "[run]\ndefaults = off\n[range step]\nlaunches.tolerance = 0", 1,
                "kernel tiny<int>");
}

static void files_as_people_save_them(void **state) {
    (void)state;
    const char *run = MAKE_RUN("run.db");
    static const char *const spellings[] = {
        "[run]\nlaunches.max = 199\nsyncs.max = 1\n",
        "\xef\xbb\xbf[run]\r\nlaunches.max = 199\r\nsyncs.max = 1",
        "[run]\rlaunches.max = 199\rsyncs.max = 1\r",
        "\n\n[ RUN ]\n\n  Launches.MAX = 199  \n\n\tSYNCS.max=1\n\n",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        EXPECT_GATE(run, NULL, spellings[i], 1, "1 failed, 0 not judged, 1 passed");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_units),
        cmocka_unit_test(mistakes_get_their_line_and_the_nearest_name),
        cmocka_unit_test(keeps_long_patterns_whole),
        cmocka_unit_test(limits_hold_for_runs_kernels_and_ranges),
        cmocka_unit_test(what_cannot_be_judged_does_not_pass),
        cmocka_unit_test(a_limit_needs_counters_for_most_of_a_shape_s_time),
        cmocka_unit_test(a_limit_holds_for_every_run_in_any_order),
        cmocka_unit_test(tolerances_replace_the_defaults),
        cmocka_unit_test(a_range_s_failure_names_what_is_inside),
        cmocka_unit_test(files_as_people_save_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
