/* The gate with no rules file. */
#include "tests/gates/support.h"

static const char *baseline;

static int set_up(void **state) {
    (void)state;
    baseline = make_baseline(MAKE_RUN("base.db"));
    return 0;
}

#define EXPECT(run, status, ...) EXPECT_GATE(run, baseline, NULL, status, __VA_ARGS__)
#define CHANGED(...) MAKE_RUN("new.db", __VA_ARGS__)

static void passes_what_is_no_worse(void **state) {
    (void)state;
    EXPECT(CHANGED(), 0, "PASSED", "cover 98.0% of kernel time");
    EXPECT(CHANGED(.copy_ns = 101000, .dram_bytes = 1.02e9), 0, "+1.0% (");
    EXPECT(CHANGED(.copy_ns = 50000, .sectors_per_request = 2, .copy_launches = 50), 0);
}

static void slowdown_names_kernel_site_values_and_counter(void **state) {
    (void)state;
    EXPECT(CHANGED(.copy_ns = 105000), 1, "kernel copy: time 100 µs → 105 µs, +5.0% (+",
           "main at app.cu:20", "No counter got worse");
    EXPECT(CHANGED(.copy_ns = 200000, .sectors_per_request = 8), 1,
           "With it, load_sectors_per_request 4.00 → 8.00");
}

static void slowdown_is_seen_through_another_shape_or_name(void **state) {
    (void)state;
    EXPECT(CHANGED(.copy_blocks = 2048, .copy_threads = 128), 0);
    EXPECT(CHANGED(.copy_blocks = 2048, .copy_threads = 128, .copy_ns = 110000), 1, "kernel copy:");
    EXPECT(CHANGED(.copy_blocks = 2048, .copy_launches = 50, .copy_ns = 200000, .dram_bytes = 2e9),
           0);
    EXPECT(CHANGED(.copy_name = "void copy<4>(float*, int)", .sectors_per_request = 8), 1,
           "kernel copy<4>: load_sectors_per_request");
    EXPECT(CHANGED(.copy_name = "other()", .copy_ns = 110000), 1, "run: kernel_time",
           "the new kernel other");
}

static void first_launches_count_in_the_total_alone(void **state) {
    (void)state;
#define FIRST_LAUNCH_TAKES(ns)                                                  \
    "UPDATE shape_totals SET total_ns = total_ns + " #ns " WHERE shape_id = 1;" \
    "UPDATE shape_blocks SET total_ns = total_ns + " #ns " WHERE shape_id = 1 AND position = 0"
    EXPECT(CHANGED(.sql = FIRST_LAUNCH_TAKES(5000000)), 0, "10.2 ms 15.2 ms");
    EXPECT(CHANGED(.sql = FIRST_LAUNCH_TAKES(500000000)), 1, "1 failed", "run: kernel_time",
           "kernel copy");
}

static void fails_on_counters(void **state) {
    (void)state;
    EXPECT(CHANGED(.sectors_per_request = 8), 1, "load_sectors_per_request 4.00 → 8.00");
    EXPECT(CHANGED(.spilled_sectors = 4096), 1, "0 B → 128 KiB");
    EXPECT(CHANGED(.sql = "UPDATE shapes SET local_bytes = 16 WHERE id = 2"), 1,
           "kernel tiny<int>: local_bytes 0 B → 16 B");
    EXPECT(CHANGED(.dram_bytes = 2e9), 1, "dram_bytes");
    EXPECT(CHANGED(.occupancy_pct = 50), 1, "achieved_occupancy_pct 80.0% → 50.0%");
#ifdef GPUPROF_HAVE_CUDA
    EXPECT(CHANGED(.copy_registers = 64), 1, "theoretical_occupancy_pct 100% → 50.0%",
           "With it, registers 32 → 64");
#endif
}

static void fails_on_counts_and_names_the_line(void **state) {
    (void)state;
    EXPECT(CHANGED(.copy_launches = 101), 1, "launches 200 → 201", "kernel copy");
    EXPECT(CHANGED(.sql = "UPDATE call_totals SET calls = 2"), 1, "syncs 1 → 2", "app.cu:31");
    EXPECT(CHANGED(.sql = "UPDATE memory_blocks SET free_ns = NULL, free_origin_id = NULL"), 1,
           "leaked_bytes 0 B → 1.00 MiB", "app.cu:10");
    EXPECT(CHANGED(.sql = "UPDATE memory_blocks SET bytes = bytes + 256"), 1,
           "peak_memory_bytes 1,048,576 B → 1,048,832 B");
    /* The new copy has the line that the old one had. */
    EXPECT(CHANGED(.sql = "UPDATE stacks SET site = 'main at app.cu:32' WHERE id = 102;"
                          "INSERT INTO stacks(id, site) VALUES (104, 'main at app.cu:30');"
                          "INSERT INTO origins VALUES (104, 1, 'cudaMemcpy', 'copy', 104, NULL);"
                          "INSERT INTO transfer_totals VALUES (104, 0, 'HtoD', 1, 3, 1, 4, 900)"),
           1, "copies 1 → 2",
           "1,048,580 B; the default tolerance is 0. Most of it is in main at app.cu:30");
}

static void missing_evidence_never_passes(void **state) {
    (void)state;
    EXPECT(CHANGED(.copy_ns = 200000, .sql = "REPLACE INTO capture VALUES ('complete', 0)"), 2,
           "is incomplete");
    EXPECT(CHANGED(.sql = "REPLACE INTO capture VALUES ('exit_status', 3)"), 2, "exit status 3");
    EXPECT(CHANGED(.sql = "DELETE FROM shape_blocks; UPDATE shape_totals SET timed_launches = 0, "
                          "total_ns = 0"),
           2, "time cannot be judged");
    EXPECT(CHANGED(.sql = "DELETE FROM shape_totals; DELETE FROM transfer_totals"), 2,
           "no GPU work");
    EXPECT(CHANGED(.sql = "INSERT INTO capture VALUES ('source', 'memory')"), 2, "--source memory");
    EXPECT(CHANGED(.sql = "INSERT INTO capture VALUES ('unified_memory', 'partial')"), 2,
           "page_faults cannot be judged");
    EXPECT_GATE(CHANGED(.sql = "REPLACE INTO capture VALUES ('zero_time_records', 50)"), NULL,
                "[run]\nkernel_time.max = 1 s", 2, "lacks the times of 50 launches");
    EXPECT(CHANGED(.sql = "REPLACE INTO capture VALUES ('zero_time_records', 1);"
                          "UPDATE shape_totals SET timed_launches = 99, total_ns = total_ns * 99 / "
                          "100 WHERE shape_id = 1"),
           0, "10.2 ms 10.2 ms");
    EXPECT(CHANGED(.sql = "UPDATE devices SET name = 'Other'"), 2, "different card", "Other");
    EXPECT(CHANGED(.copy_launches = 101, .sql = "UPDATE devices SET name = 'Other'"), 1);
}

static void a_server_may_be_stopped_after_its_window(void **state) {
    (void)state;
    const char *server =
        CHANGED(.sql = "REPLACE INTO capture VALUES ('exit_status', 130);"
                       "UPDATE processes SET ending = 'window';"
                       "UPDATE memory_blocks SET free_ns = NULL, free_origin_id = NULL");
    EXPECT(server, 0);
    EXPECT_GATE(server, NULL, "[run]\nleaked_bytes.max = 0", 2);
    EXPECT(CHANGED(.sql = "REPLACE INTO capture VALUES ('exit_status', 130)"), 2);
}

static void both_sides_need_the_same_window(void **state) {
    (void)state;
    const char *sql = "INSERT INTO capture VALUES ('window', '--duration 5')";
    EXPECT(CHANGED(.copy_launches = 50, .sql = sql), 2, "no window", "--duration 5");
    RUN_GPUPROF(saved, "baseline", MAKE_RUN("window.db", .sql = sql));
    assert_contains(saved.out, "\"window\": \"--duration 5\"");
    EXPECT_GATE(CHANGED(.sql = sql), MAKE_RUN("window.db", .sql = sql), NULL, 0);
}

static void no_kernel_is_new_without_a_baseline(void **state) {
    (void)state;
    EXPECT_GATE(CHANGED(), NULL, "[run]\nlaunches.max = 5", 1, "Most of it is kernel");
}

static void counters_are_needed_only_after_like(void **state) {
    (void)state;
    EXPECT(CHANGED(.without_counters = true), 0, "cover 0% of kernel time", "--like");
    EXPECT(CHANGED(.without_counters = true, .sql = "INSERT INTO capture VALUES ('like', 1)"), 2,
           "kernel copy:", "cannot be judged");
    EXPECT(CHANGED(.sql = "INSERT INTO capture VALUES ('like', 1)"), 0);
    EXPECT(CHANGED(.without_counters = true, .copy_blocks = 2048, .copy_threads = 128,
                   .sql = "INSERT INTO capture VALUES ('like', 1)"),
           2, "kernel copy:", "cannot be judged");
}

static void a_sampled_baseline_is_not_for_like(void **state) {
    (void)state;
    const char *sampled = MAKE_RUN("sampled.db", .dram_error = 2e8);
    EXPECT_GATE(CHANGED(), sampled, NULL, 0, "cover 0%", "`--counters sampled`");
    RUN_GPUPROF(run, "run", "--like", sampled, "-o", scratch_path("like.db"), "true");
    assert_int_equal(run.status, 125);
    assert_contains(run.err, "use --counters sampled");
}

static void another_program_s_baseline_never_passes(void **state) {
    (void)state;
    EXPECT(
        CHANGED(.copy_launches = 5, .sql = "UPDATE functions SET name = 'f' || id, mangled = id"),
        2, "no kernel in common");
    EXPECT(CHANGED(.copy_name = "other()"), 0, "1 new, 1 gone");
}

static void other_launches_must_differ_by_more(void **state) {
    (void)state;
    const char *sql = "UPDATE measurements SET ordinals = '7'";
    EXPECT(CHANGED(.sectors_per_request = 4.5), 1);
    EXPECT(CHANGED(.sectors_per_request = 4.5, .sql = sql), 0);
    EXPECT(CHANGED(.sectors_per_request = 8, .sql = sql), 1);
    EXPECT_GATE(CHANGED(.sectors_per_request = 4.5, .sql = sql), baseline,
                "[kernel copy]\nload_sectors_per_request.tolerance = 2%", 1);
    EXPECT_GATE(CHANGED(.copy_ns = 2000, .sectors_per_request = 8, .sql = sql),
                MAKE_RUN("short.db", .copy_ns = 2000), NULL, 0, "cover 0%");
}

static void sampled_values_allow_for_their_error(void **state) {
    (void)state;
    const char *sampled = MAKE_RUN("sampled.db", .dram_error = 2e8);
    EXPECT_GATE(CHANGED(.dram_bytes = 1.4e9, .dram_error = 2e8), sampled, NULL, 0);
    EXPECT_GATE(CHANGED(.dram_bytes = 2e9, .dram_error = 2e8), sampled, NULL, 1, "dram_bytes");
    EXPECT_GATE(sampled, NULL, "[kernel copy]\ndram_bytes.max = 1.1 GB", 2, "within the error");
    EXPECT_GATE(sampled, NULL, "[kernel copy]\ndram_bytes.max = 1.3 GB", 0);
    EXPECT_GATE(sampled, NULL, "[kernel copy]\ndram_bytes.max = 0.7 GB", 1);
}

static void several_runs_a_side(void **state) {
    (void)state;
    const char *noisy = scratch_path("noisy.json");
    RUN_GPUPROF(made, "baseline", MAKE_RUN("a.db", .copy_ns = 90000), MAKE_RUN("b.db"),
                MAKE_RUN("c.db", .copy_ns = 110000), "-o", noisy);
    assert_int_equal(made.status, 0);
    EXPECT_GATE(CHANGED(.copy_ns = 108000), noisy, NULL, 0, "against 3");
    EXPECT_GATE(CHANGED(.copy_ns = 150000), noisy, NULL, 1);

    RUN_GPUPROF(gate, "gate", MAKE_RUN("a.db"), CHANGED(.sql = "UPDATE call_totals SET calls = 2"),
                "--baseline", baseline);
    assert_int_equal(gate.status, 1);
}

static void writes_junit_and_markdown(void **state) {
    (void)state;
    const char *junit = scratch_path("gate.xml"), *markdown = scratch_path("gate.md");
    const char *name = "a&\"<b>\x01\xff()";
    RUN_GPUPROF(gate, "gate", CHANGED(name, 200000), "--baseline", MAKE_RUN("a.db", name),
                "--junit", junit, "--markdown", markdown);
    assert_int_equal(gate.status, 1);
    AUTO_FREE char *xml = file_read(junit, NULL);
    assert_contains(xml, "failures=\"2\" errors=\"0\"");
    assert_contains(
        xml, "classname=\"kernel a&#38;&#34;&#60;b&#62;\ufffd\ufffd\" name=\"time.tolerance\">");
    AUTO_FREE char *comment = file_read(markdown, NULL);
    assert_contains(comment, "FAILED");
    assert_null(strstr(comment, "\"<b>"));

    RUN_GPUPROF(broken, "gate", scratch_path("none.db"), "--baseline", baseline, "--junit", junit);
    assert_int_equal(broken.status, 2);
    AUTO_FREE char *replaced = file_read(junit, NULL);
    assert_contains(replaced, "tests=\"1\" failures=\"0\" errors=\"1\"");
}

static void an_output_never_replaces_an_input(void **state) {
    (void)state;
    const char *run = MAKE_RUN("a.db"), *rules = make_file("own.ini", "[run]\nsyncs.max = 9\n");
    const char *out = scratch_path("both.txt");
    RUN_GPUPROF(junit, "gate", run, "--rules", rules, "--junit", scratch_path("./own.ini"));
    RUN_GPUPROF(markdown, "gate", run, "--baseline", baseline, "--markdown", baseline);
    RUN_GPUPROF(both, "gate", run, "--rules", rules, "--junit", out, "--markdown",
                scratch_path("./both.txt"));
    RUN_GPUPROF(operand, "gate", rules, "--baseline", baseline, "--junit", rules);
    RUN_GPUPROF(mistyped, "gate", run, "--junit", baseline);
    RUN_GPUPROF(diff, "diff", baseline, run, "-o", baseline);
    const struct outcome *outcomes[] = {&junit, &markdown, &both, &operand, &mistyped, &diff};
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        assert_int_equal(outcomes[i]->status, 2);
        assert_contains(outcomes[i]->err, "name another output");
    }
    RUN_GPUPROF(intact, "gate", run, "--baseline", baseline, "--rules", rules);
    assert_int_equal(intact.status, 0);
}

static void an_unwritable_output_leaves_no_old_verdict(void **state) {
    (void)state;
    const char *markdown = make_file("old.md", "PASSED");
    RUN_GPUPROF(gate, "gate", CHANGED(.copy_ns = 200000), "--baseline", baseline, "--junit",
                scratch_path("no/gate.xml"), "--markdown", markdown);
    assert_int_equal(gate.status, 2);
    AUTO_FREE char *comment = file_read(markdown, NULL);
    assert_null(strstr(comment, "PASSED"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes_what_is_no_worse),
        cmocka_unit_test(slowdown_names_kernel_site_values_and_counter),
        cmocka_unit_test(slowdown_is_seen_through_another_shape_or_name),
        cmocka_unit_test(first_launches_count_in_the_total_alone),
        cmocka_unit_test(fails_on_counters),
        cmocka_unit_test(fails_on_counts_and_names_the_line),
        cmocka_unit_test(missing_evidence_never_passes),
        cmocka_unit_test(a_server_may_be_stopped_after_its_window),
        cmocka_unit_test(both_sides_need_the_same_window),
        cmocka_unit_test(no_kernel_is_new_without_a_baseline),
        cmocka_unit_test(counters_are_needed_only_after_like),
        cmocka_unit_test(a_sampled_baseline_is_not_for_like),
        cmocka_unit_test(another_program_s_baseline_never_passes),
        cmocka_unit_test(other_launches_must_differ_by_more),
        cmocka_unit_test(sampled_values_allow_for_their_error),
        cmocka_unit_test(several_runs_a_side),
        cmocka_unit_test(writes_junit_and_markdown),
        cmocka_unit_test(an_output_never_replaces_an_input),
        cmocka_unit_test(an_unwritable_output_leaves_no_old_verdict),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
