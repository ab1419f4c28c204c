#include <fcntl.h>
#include <jansson.h>

#include "reports/report.h"
#include "tests/support/capture.h"

static const char *app;

static int make_capture(void **state) {
    (void)state;
    app = scratch_path("app.db");
    AUTO_CLOSE_DB sqlite3 *db = test_capture(
        app, "UPDATE capture SET value = 0 WHERE key = 'complete';"
             "INSERT INTO capture VALUES ('incomplete_reason', 'it was killed');"
             "INSERT INTO transfer_totals VALUES (NULL, 0, 'HtoD', 1, 20, 2, 2e6, 1e6)");
    test_launches(db, TEST_SHAPE(db, "copy(float*)", "main at a.cu:9"), 2, 100000);
    test_launches(db, TEST_SHAPE(db, "node", .skip_reason = skip_reason_words[SKIP_GRAPH]), 9, 1e5);
    TEST_MEASUREMENT(db, 1, 100000, {COUNTER_DRAM_READ, 9e7}, {COUNTER_DRAM_WRITE, 9e7});
    assert_ok(derive_all(db));
    return 0;
}

static void the_report_says_what_it_lacks(void **state) {
    (void)state;
    setenv("COLUMNS", "120", 1);
    RUN_GPUPROF(text, "report", app);
    assert_int_equal(text.status, 0);
    assert_contains(text.out, "This capture is incomplete: it was killed.");
    assert_contains(text.out, "launched only from graphs");
    assert_contains(text.out, "`gpuprof run --counters sampled -- ./app`");
    assert_contains(text.out, "memory (DRAM");
    assert_contains(text.out, "2.00 GB/s");
    assert_null(strchr(text.out, '\033'));
}

static void an_untraced_run_has_no_zero_times(void **state) {
    (void)state;
    const char *path = scratch_path("untraced.db");
    AUTO_CLOSE_DB sqlite3 *db =
        test_capture(path, "INSERT INTO capture VALUES ('source', 'memory')");
    TEST_SHAPE(db, "k");
    RUN_GPUPROF(csv, "report", path, "-s", "summary", "-f", "csv");
    assert_contains(csv.out, "gpu_busy_ns,,a run with --source memory");
    assert_contains(csv.out, "\npage_faults,,");
    assert_null(strstr(csv.out, "summary.copies"));
}

static void every_section_comes_in_every_format(void **state) {
    (void)state;
    static const char *const formats[] = {"text", "csv", "markdown", "json"};
    for (const struct section_info *info = section_table; info->key; info++) {
        for (size_t i = 0; i < COUNT_OF(formats); i++) {
            RUN_GPUPROF(result, "report", app, "--section", info->key, "--format", formats[i]);
            assert_int_equal(result.status, 0);
            assert_contains(result.out, "it was killed");
            if (strcmp(formats[i], "json") != 0)
                continue;
            json_auto_t *root = json_loads(result.out, JSON_REJECT_DUPLICATES, NULL);
            assert_non_null(json_object_get(root, info->key));
        }
    }
}

static void one_table_is_plain_csv(void **state) {
    (void)state;
    RUN_GPUPROF(table, "report", app, "-s", "summary", "--table", "copies");
    assert_string_equal(table.out, "direction,pageable,total_ns,count,bytes,bytes_per_s,missing\n"
                                   "HtoD,1,1000000,2,2000000,2000000000,\n");
    assert_contains(table.err, "incomplete");
    RUN_GPUPROF(wrong, "report", app, "-s", "summary", "--table", "kernel");
    assert_int_equal(wrong.status, 2);
    assert_contains(wrong.err, "did you mean 'kernels'?");
}

static void a_failure_leaves_files_as_they_were(void **state) {
    (void)state;
    const char *out = scratch_path("out.json");
    RUN_GPUPROF(good, "report", app, "-o", out);
    RUN_GPUPROF(failed, "query", app, "SELECT abs(-9223372036854775807 - 1)", "-o", out);
    assert_int_equal(failed.status, 2);
    json_auto_t *root = json_load_file(out, 0, NULL);
    assert_non_null(json_object_get(root, "summary"));

    RUN_GPUPROF(onto_input, "report", app, "-o", app);
    assert_contains(onto_input.err, "is a database");
    assert_true(db_is_database(app));
    RUN_GPUPROF(nowhere, "report", app, "-o", scratch_path("no/out.txt"));
    assert_contains(nowhere.err, "cannot write");
    RUN_GPUPROF(full, "report", app, "-o", "/dev/full");
    assert_int_equal(full.status, 2);
    assert_contains(full.err, "No space left");
}

static void query_reads_the_views(void **state) {
    (void)state;
    const char *sql = "SELECT name, count(*) AS n, site FROM kernels GROUP BY name;";
    RUN_GPUPROF(text, "query", app, sql);
    assert_string_equal(text.out, "name          n  site\n"
                                  "copy(float*)  2  main at a.cu:9\n"
                                  "node          9  NULL\n");
    RUN_GPUPROF(csv, "query", app, sql, "--format", "csv");
    assert_string_equal(csv.out, "name,n,site\ncopy(float*),2,main at a.cu:9\nnode,9,\n");
    RUN_GPUPROF(json, "query", app, sql, "--format", "json");
    assert_contains(json.out, "{\"name\": \"node\", \"n\": 9, \"site\": null}");
    RUN_GPUPROF(totals, "query", app, "SELECT * FROM kernel_totals", "-f", "csv");
    assert_contains(totals.out, "node,9,900000,100000.0,100000,100000\n");
    RUN_GPUPROF(many, "query", app, "SELECT a.id FROM kernels a, kernels b, kernels c");
    assert_int_equal(strlen(many.out), 3 * (1 + 11 * 11 * 11));
}

static void query_refuses_all_else(void **state) {
    (void)state;
    AUTO_FREE char *vacuum = text_format("VACUUM INTO '%s'", scratch_path("copy.db"));
    const char *const cases[][2] = {
        {"DELETE FROM launches", "only reads"},
        {vacuum, "only reads"},
        {"ATTACH ':memory:' AS other", "only reads"},
        {"SELECT 1; SELECT 2", "exactly one"},
        {"SELECT * FROM kernel", "did you mean 'kernels'?"},
        {"SELECT duration FROM kernels", "did you mean 'duration_ns'?"},
        {"SELECT k.nmae FROM kernels k", "did you mean 'name'?"},
        {"SELECT sum(\"duraton_ns\") FROM kernels", "did you mean 'duration_ns'?"},
        {"SELECT 1 FROM kernels WHERE name = \"saxpy\"", "single quotes"},
        {"SELECT 1 FROM kernels WHERE name = $KERNEL", "$KERNEL has no value"},
        {"SELECT 1 LIMIT 'ten'", "the query failed"},
        {"SELEC 1", "syntax error"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        RUN_GPUPROF(result, "query", app, cases[i][0]);
        assert_int_equal(result.status, 2);
        assert_contains(result.err, cases[i][1]);
    }
}

static void a_descriptor_is_appended_to(void **state) {
    (void)state;
    const char *log = scratch_path("log");
    file_write(log, "old\n", 4);
    CLEANUP(close_at) int fd = open(log, O_WRONLY | O_APPEND);
    AUTO_FREE char *name = text_format("/dev/fd/%d", fd);
    RUN_GPUPROF(result, "query", app, "SELECT 1 AS a", "-o", name);
    AUTO_FREE char *text = file_read(log, NULL);
    assert_string_equal(text, "old\na\n1\n");
}

static void the_extension_chooses_the_format(void **state) {
    (void)state;
    const char *html = scratch_path("diff.HTML"), *csv = scratch_path("rows.csv");
    RUN_GPUPROF(diff, "diff", app, app, "-o", html);
    AUTO_FREE char *page = file_read(html, NULL);
    assert_contains(page, "<html");
    RUN_GPUPROF(query, "query", app, "SELECT 1 AS a, 2 AS b", "-o", csv);
    AUTO_FREE char *rows = file_read(csv, NULL);
    assert_string_equal(rows, "a,b\n1,2\n");
    RUN_GPUPROF(told, "diff", app, app, "-o", html, "-f", "json");
    json_auto_t *root = json_load_file(html, 0, NULL);
    assert_non_null(root);
}

static void time_outside_the_window_is_not_the_programs_own(void **state) {
    (void)state;
    const char *path = scratch_path("window.db");
    AUTO_CLOSE_DB sqlite3 *db =
        test_capture(path, "INSERT INTO spans VALUES (1, 'not_recording', 1, NULL, 0, 0), (2, "
                           "'not_recording', 1, NULL, 2e8, 8e8)");
    test_launches(db, TEST_SHAPE(db, "k"), 1, 1e8);
    assert_ok(derive_all(db));
    RUN_GPUPROF(text, "report", path, "-s", "summary");
    assert_contains(text.out, "100 ms, 50.0% of the program's own time");
}

static void lost_times_are_missing_and_not_zero(void **state) {
    (void)state;
    const char *path = scratch_path("lost.db");
    AUTO_CLOSE_DB sqlite3 *db =
        test_capture(path, "INSERT INTO capture VALUES ('zero_time_records', 5);"
                           "INSERT INTO shape_totals(shape_id, launches, timed_launches, total_ns)"
                           " VALUES (1, 3, 0, NULL);"
                           "INSERT INTO launch_totals VALUES (1, 1, 3, NULL);"
                           "INSERT INTO transfer_totals VALUES (1, 0, 'HtoD', 1, 7, 2, 128, NULL);"
                           "INSERT INTO range_paths VALUES (1, NULL, 'step');"
                           "INSERT INTO range_totals VALUES (1, 1, 700)");
    TEST_SHAPE(db, "k");
    assert_ok(db_execute(db, "UPDATE origins SET range_path_id = 1"));
    assert_ok(derive_all(db));
    RUN_GPUPROF(summary, "report", path, "-s", "summary", "-f", "csv");
    assert_contains(summary.out, "\ngpu_busy_ns,,its times were lost");
    assert_contains(summary.out, "\nkernel_ns,,its times were lost");
    assert_contains(summary.out, "\nHtoD,1,,2,128,,");
    RUN_GPUPROF(ranges, "report", path, "-s", "ranges", "--table", "ranges");
    assert_contains(ranges.out, "\nstep,1,,1,700,,,3,,128,0,2,0,0,0,");
    const char *views = "SELECT launches, total_ns FROM kernel_totals"
                        " UNION SELECT launches, total_ns FROM kernel_metrics"
                        " UNION SELECT launches, coalesce(kernel_ns, copy_ns, gpu_span_ns)"
                        " FROM range_name_totals";
    RUN_GPUPROF(sql, "query", path, "-f", "csv", views);
    assert_string_equal(sql.out, "launches,total_ns\n3,\n");
}

static void a_range_that_never_ended_has_only_its_work(void **state) {
    (void)state;
    const char *path = scratch_path("open.db");
    AUTO_CLOSE_DB sqlite3 *db =
        test_capture(path, "INSERT INTO range_paths VALUES (1, NULL, 'main')");
    test_launches(db, TEST_SHAPE(db, "k"), 5, 100);
    assert_ok(db_execute(db, "UPDATE origins SET range_path_id = 1"));
    assert_ok(derive_all(db));
    RUN_GPUPROF(ranges, "report", path, "-s", "ranges", "--table", "ranges");
    assert_contains(ranges.out, "\nmain,1,,,,,500,5,0,");
    assert_contains(ranges.out, "its end was not recorded");
}

static void namesakes_are_numbered_in_every_table(void **state) {
    (void)state;
    const char *path = scratch_path("namesakes.db");
    AUTO_CLOSE_DB sqlite3 *db = test_capture(
        path, "INSERT INTO instruction_metrics VALUES (2, 0, 'a.cu', 1, 'stall_wait', 9)");
    test_launches(db, TEST_SHAPE(db, "a::reduce()"), 1, 100);
    test_launches(db, TEST_SHAPE(db, "b::reduce()"), 1, 200);
    assert_ok(derive_all(db));
    assert_ok(db_execute(db, "INSERT INTO findings(rule, subject, function_id)"
                             " VALUES ('uncoalesced_access', 'b::reduce()', 2)"));
    RUN_GPUPROF(findings, "report", path, "-s", "findings");
    assert_contains(findings.out, "reduce #2");
    RUN_GPUPROF(timeline, "report", path, "-s", "timeline");
    assert_contains(timeline.out, "reduce #2");
    RUN_GPUPROF(source, "report", path, "-s", "source");
    assert_contains(source.out, "reduce #2");
}

static void the_gpu_is_shown_if_several_ran_kernels(void **state) {
    (void)state;
    const char *path = scratch_path("devices.db");
    AUTO_CLOSE_DB sqlite3 *db = test_capture(path, "INSERT INTO devices(id) VALUES (1)");
    for (int i = 0; i < 2; i++) {
        int64_t shape = TEST_SHAPE(db, "k");
        test_launches(db, shape, 1, 1000);
        TEST_MEASUREMENT(db, shape, 1000, {COUNTER_DRAM_READ, 9e5});
    }
    static const char *const sections[] = {"counters", "occupancy", "coalescing", "roofline"};
    for (int device = 0; device < 2; device++) {
        assert_ok(DB_RUN(db, "UPDATE shapes SET device = ? WHERE id = 2", DB_INT(device)));
        for (size_t i = 0; i < COUNT_OF(sections); i++) {
            RUN_GPUPROF(table, "report", path, "-s", sections[i], "-f", "markdown");
            assert_int_equal(table.status, 0);
            assert_int_equal(strstr(table.out, "| Shape | GPU |") != NULL, device);
        }
    }
}

static void a_source_run_without_counts_says_why(void **state) {
    (void)state;
    const char *path = scratch_path("unmatched.db");
    AUTO_CLOSE_DB sqlite3 *db =
        test_capture(path, "INSERT INTO capture VALUES ('source', 'stalls')");
    RUN_GPUPROF(idle, "report", path, "-f", "json");
    assert_contains(idle.out, "no launch was recorded");
    test_launches(db, TEST_SHAPE(db, "k"), 20, 20000);
    RUN_GPUPROF(stalls, "report", path, "-f", "json");
    assert_contains(stalls.out, "line: no kernel ran long enough to be sampled.");
    assert_ok(db_execute(db, "UPDATE capture SET value = 'memory' WHERE key = 'source';"
                             "INSERT INTO capture VALUES ('selection', '--kernel gemm')"));
    RUN_GPUPROF(memory, "report", path, "-f", "json");
    assert_contains(memory.out, "no kernel matched `--kernel gemm`.");
}

static void json_ranks_every_line(void **state) {
    (void)state;
    const char *path = scratch_path("lines.db");
    AUTO_CLOSE_DB sqlite3 *db = test_capture(
        path, "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30)"
              " INSERT INTO instruction_metrics SELECT 1, i, 'a.cu', i, 'stall_wait', i FROM n");
    TEST_SHAPE(db, "k");
    RUN_GPUPROF(json, "report", path, "-f", "json");
    json_auto_t *root = json_loads(json.out, 0, NULL);
    assert_int_equal(json_array_size(json_object_get(json_object_get(root, "source"), "stalls")),
                     30);
}

static void the_cap_on_gaps_is_told(void **state) {
    (void)state;
    const char *path = scratch_path("gaps.db");
    AUTO_CLOSE_DB sqlite3 *db = test_capture(path, NULL);
    test_launches(db, TEST_SHAPE(db, "k"), 2101, 100);
    assert_ok(derive_all(db));
    RUN_GPUPROF(many, "report", path, "-s", "timeline");
    assert_contains(many.out, "only the longest 2,000 of 2,100 gaps");
    RUN_GPUPROF(few, "report", app, "-s", "timeline");
    assert_contains(few.out, "Longest gaps");
    assert_null(strstr(few.out, "only the longest"));
}

static void an_unnamed_file_is_replaced_only_if_it_is_a_report(void **state) {
    (void)state;
    const char *path = scratch_path("index.db"), *page = scratch_path("index.html");
    AUTO_CLOSE_DB sqlite3 *db = test_capture(path, NULL);
    /* `--open` chooses the file as a terminal does. No browser is to be found. */
    AUTO_FREE char *programs = text_copy(getenv("PATH") ?: "");
    setenv("PATH", scratch_path("nowhere"), 1);
    const char *precious = "<!doctype html>\n<title>gpuprof</title>precious";
    file_write(page, precious, strlen(precious));
    RUN_GPUPROF(refused, "report", path, "--open");
    AUTO_FREE char *kept = file_read(page, NULL);
    RUN_GPUPROF(named, "report", path, "-o", page);
    RUN_GPUPROF(again, "report", path, "--open");
    setenv("PATH", programs, 1);

    assert_int_equal(refused.status, 2);
    assert_contains(refused.err, "with -o");
    assert_string_equal(kept, precious);
    assert_int_equal(named.status, 0);
    assert_contains(again.err, "wrote");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_report_says_what_it_lacks),
        cmocka_unit_test(an_untraced_run_has_no_zero_times),
        cmocka_unit_test(every_section_comes_in_every_format),
        cmocka_unit_test(one_table_is_plain_csv),
        cmocka_unit_test(a_failure_leaves_files_as_they_were),
        cmocka_unit_test(query_reads_the_views),
        cmocka_unit_test(query_refuses_all_else),
        cmocka_unit_test(a_descriptor_is_appended_to),
        cmocka_unit_test(the_extension_chooses_the_format),
        cmocka_unit_test(time_outside_the_window_is_not_the_programs_own),
        cmocka_unit_test(lost_times_are_missing_and_not_zero),
        cmocka_unit_test(a_range_that_never_ended_has_only_its_work),
        cmocka_unit_test(namesakes_are_numbered_in_every_table),
        cmocka_unit_test(the_gpu_is_shown_if_several_ran_kernels),
        cmocka_unit_test(a_source_run_without_counts_says_why),
        cmocka_unit_test(json_ranks_every_line),
        cmocka_unit_test(the_cap_on_gaps_is_told),
        cmocka_unit_test(an_unnamed_file_is_replaced_only_if_it_is_a_report),
    };
    return cmocka_run_group_tests(tests, make_capture, NULL);
}
