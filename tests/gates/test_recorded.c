/* The programs of bench/gates/, as recorded on an H200. The baselines are of format 1: they are
 * never made again, and every later version must read them whole. */
#include <jansson.h>

#include "tests/gates/support.h"

#define FIXTURE(name) SOURCE_DIR "/tests/gates/fixtures/" name
#define BASELINE FIXTURE("baseline-1.json")

static void format_1_is_read_whole(void **state) {
    (void)state;
    static const char *const paths[] = {BASELINE, FIXTURE("baseline-1-managed.json")};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        AUTO_FREE char *text = file_read(paths[i], NULL);
        AUTO_FREE char *again = rewrite_baseline(text);
        assert_string_equal(again, text);
    }
}

static void unchanged_runs_pass(void **state) {
    (void)state;
    AUTO_FREE char *rules = file_read(FIXTURE("rules.ini"), NULL);
    EXPECT_GATE(FIXTURE("pipeline.db"), BASELINE, NULL, 0, "48 passed");
    EXPECT_GATE(FIXTURE("pipeline.db"), BASELINE, rules, 0);
    EXPECT_GATE(FIXTURE("managed.db"), FIXTURE("baseline-1-managed.json"), NULL, 0);
}

static void each_regression_fails_at_its_line(void **state) {
    (void)state;
    EXPECT_GATE(FIXTURE("pipeline-slow-compute.db"), BASELINE, NULL, 1, "kernel iterate: time",
                "pipeline.cu:71. With it, flops");
    EXPECT_GATE(FIXTURE("pipeline-copy.db"), BASELINE, NULL, 1, "copies 2 → 3", "pipeline.cu:80");
    EXPECT_GATE(FIXTURE("pipeline-leak.db"), BASELINE, NULL, 1, "leaked_bytes 0 B → 4 B",
                "pipeline.cu:67");
    EXPECT_GATE(FIXTURE("pipeline-stride.db"), BASELINE, NULL, 1,
                "kernel gather: load_sectors_per_request 4.00 → 8.00", "pipeline.cu:73");
    EXPECT_GATE(FIXTURE("pipeline-spill.db"), BASELINE, NULL, 1,
                "kernel mix: local_bytes 0 B → 160 B", "kernel mix: spill_bytes", "pipeline.cu:74");
}

static void a_diff_has_the_arrow_of_the_spill(void **state) {
    (void)state;
    RUN_GPUPROF(json, "diff", BASELINE, FIXTURE("pipeline-spill.db"), "--format", "json");
    json_auto_t *root = json_loads(json.out, 0, NULL);
    double before, after;
    assert_int_equal(json_unpack(root, "{s:{s:[{s:F, s:F}]}}", "kernels", "roofline",
                                 "before_intensity", &before, "after_intensity", &after),
                     0);
    assert_true(after < before / 10);
    RUN_GPUPROF(html, "diff", BASELINE, FIXTURE("pipeline-spill.db"), "--format", "html");
    assert_int_equal(html.status, 0);
    assert_contains(html.out, "<!doctype html>");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(format_1_is_read_whole),
        cmocka_unit_test(unchanged_runs_pass),
        cmocka_unit_test(each_regression_fails_at_its_line),
        cmocka_unit_test(a_diff_has_the_arrow_of_the_spill),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
