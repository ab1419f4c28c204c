#include <ctype.h>

#include "analyzer/compare/baseline.h"
#include "tests/gates/support.h"

static char *usual_baseline(void) {
    return file_read(make_baseline(MAKE_RUN("run.db")), NULL);
}

static void reading_and_writing_loses_nothing(void **state) {
    (void)state;
    srand48(1);
    for (int trial = 0; trial < 5; trial++) {
        RUN_GPUPROF(
            made, "baseline",
            MAKE_RUN("a.db", .copy_ns = 1 + lrand48() % 1000000, .dram_error = trial % 2 * 1e6),
            MAKE_RUN("b.db", .copy_blocks = 1023 + trial, .dram_bytes = 1e9 * drand48()),
            MAKE_RUN("c.db", "k\"\\\x01()", .sectors_per_request = 32 * drand48()));
        assert_int_equal(made.status, 0);
        AUTO_FREE char *again = rewrite_baseline(made.out);
        assert_string_equal(again, made.out);
    }
}

static void a_run_that_lacks_a_kernel_launched_none(void **state) {
    (void)state;
    RUN_GPUPROF(made, "baseline", MAKE_RUN("a.db"), MAKE_RUN("b.db", "other()"));
    assert_contains(made.out, "\"launches\": {\"mean\": 50, \"low\": 0, \"high\": 100,");
}

static void files_as_people_save_them(void **state) {
    (void)state;
    AUTO_FREE char *text = usual_baseline();
    AUTO_FREE char *saved = NEW(char, 5 * strlen(text));
    char *end = stpcpy(saved, "\xef\xbb\xbf\r\n");
    bool in_key = true;
    for (const char *at = text; *at; at++) {
        in_key = *at == '\n' || (in_key && *at != ':');
        if (*at == '\n')
            end = stpcpy(end, "\r\n\r\n");
        else
            *end++ = in_key ? (char)toupper(*at) : *at;
    }
    AUTO_FREE char *again = rewrite_baseline(saved);
    assert_string_equal(again, text);
}

static void refuses_what_it_cannot_trust(void **state) {
    (void)state;
    AUTO_FREE char *text = usual_baseline();
    static const char *const cases[][3] = {
        {"\"version\": 1", "\"version\": 2", "upgrade gpuprof"},
        {"gpuprof-baseline", "other", "not a baseline"},
        {"\"runs\": 1", "\"runs\": 0", "1 or more"},
        {"\"syncs\"", "\"synks\"", "the nearest name is \"syncs\""},
        {"\"syncs\"", "\"Copies\"", "given twice"},
        {"\"syncs\": 1", "\"syncs\": -1", "out of range"},
        {"\"syncs\": 1", "\"syncs\": \"1\"", "must be a number"},
        {"\"syncs\": 1", "\"syncs\": {\"mean\": null}", "in syncs of the run: \"mean\" must be"},
        {"\"syncs\": 1", "\"syncs\": {\"mean\": 3, \"low\": 1, \"high\": 2}", "outside its"},
        {"\"shapes\"", "\"shape\"", "in copy: \"shapes\" is missing"},
        {"\"ranges\": [", "\"rangs\": [", "no key of a baseline"},
        {"\"card\"", "<<<<<<< HEAD\n", "line 5"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *at = strstr(text, cases[i][0]);
        assert_non_null(at);
        AUTO_FREE char *edited =
            text_format("%.*s%s%s", (int)(at - text), text, cases[i][1], at + strlen(cases[i][0]));
        struct profile *profile = NULL;
        assert_fails(baseline_parse(edited, strlen(edited), &profile), cases[i][2]);
    }
    enum { TOO_MANY = 2000000 };
    AUTO_FREE char *commas = memset(NEW(char, TOO_MANY), ',', TOO_MANY);
    assert_fails(baseline_check_size(commas, TOO_MANY), "at most");
}

static void is_made_only_from_sound_runs_on_one_card(void **state) {
    (void)state;
    const char *path = make_file("kept.json", "kept");
    RUN_GPUPROF(failed, "baseline", MAKE_RUN("a.db"),
                MAKE_RUN("b.db", .sql = "REPLACE INTO capture VALUES ('exit_status', 1)"), "-o",
                path);
    assert_int_equal(failed.status, 2);
    assert_contains(failed.err, "b.db failed");
    RUN_GPUPROF(mixed, "baseline", MAKE_RUN("a.db"),
                MAKE_RUN("b.db", .sql = "UPDATE devices SET sm_count = 60"), "-o", path);
    assert_contains(mixed.err, "one model of card");
    RUN_GPUPROF(other, "baseline", MAKE_RUN("a.db"),
                MAKE_RUN("b.db", .sql = "UPDATE functions SET name = 'x' || name"), "-o", path);
    assert_contains(other.err, "no kernel in common");
    AUTO_FREE char *kept = file_read(path, NULL);
    assert_string_equal(kept, "kept");
}

static void plan_names_the_counted_launches(void **state) {
    (void)state;
    const char *run =
        MAKE_RUN("run.db", "_Z4copyPf", .sql = "UPDATE measurements SET ordinals = '3,4,5'");
    AUTO_FREE char *plan = NULL;
    assert_ok(baseline_plan(make_baseline(run), &plan));
    assert_string_equal(plan, "_Z4copyPf\n_Z4copyPf 1024 1 1 256 1 1 0 3,4,5\n");
}

static void a_run_counts_once(void **state) {
    (void)state;
    const char *sql = "REPLACE INTO capture VALUES ('start_unix_ns', 5)";
    RUN_GPUPROF(twice, "baseline", MAKE_RUN("a.db"), MAKE_RUN("b.db", .sql = sql),
                MAKE_RUN("c.db", .sql = sql));
    assert_int_equal(twice.status, 2);
    assert_contains(twice.err, "c.db hold the same run");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_and_writing_loses_nothing),
        cmocka_unit_test(a_run_that_lacks_a_kernel_launched_none),
        cmocka_unit_test(files_as_people_save_them),
        cmocka_unit_test(refuses_what_it_cannot_trust),
        cmocka_unit_test(is_made_only_from_sound_runs_on_one_card),
        cmocka_unit_test(plan_names_the_counted_launches),
        cmocka_unit_test(a_run_counts_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
