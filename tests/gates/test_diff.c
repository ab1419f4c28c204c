#include <jansson.h>

#include "tests/gates/support.h"

static json_t *diff(const char *before, const char *after) {
    RUN_GPUPROF(outcome, "diff", before, after, "--format", "json");
    assert_int_equal(outcome.status, 0);
    json_t *root = json_loads(outcome.out, 0, NULL);
    assert_non_null(root);
    return root;
}

static json_t *kernels(json_t *root, const char *table) {
    return json_object_get(json_object_get(root, "kernels"), table);
}

static const char *text_at(json_t *table, size_t row, const char *key) {
    return json_string_value(json_object_get(json_array_get(table, row), key)) ?: "";
}

static double number_at(json_t *table, size_t row, const char *key) {
    return json_number_value(json_object_get(json_array_get(table, row), key));
}

static void matches_across_shapes_and_says_what_moved(void **state) {
    (void)state;
    const char *before = MAKE_RUN("before.db", .sectors_per_request = 32);
    const char *after = MAKE_RUN("after.db", "copy(float*, int)", 25000, 2048, 128);
    const char *bases[] = {before, make_baseline(before)};
    for (size_t i = 0; i < COUNT_OF(bases); i++) {
        json_auto_t *root = diff(bases[i], after);
        json_t *matched = kernels(root, "matched");
        assert_int_equal(json_array_size(matched), 2);
        assert_string_equal(text_at(matched, 0, "name"), "copy(float*, int)");
        assert_near(number_at(matched, 0, "difference_ns"), -7.5e6);
        assert_near(number_at(matched, 0, "change_pct"), -75);
        assert_string_equal(text_at(matched, 0, "trend"), "better");
        assert_string_equal(text_at(matched, 0, "moved"),
                            "load_sectors_per_request 32.0 → 4.00; "
                            "shape <<<1024, 256>>> → <<<2048, 128>>>");
        assert_string_equal(text_at(matched, 1, "trend"), "same");
        assert_near(number_at(kernels(root, "moved"), 0, "before"), 32);
    }
}

static void lists_new_and_vanished_kernels(void **state) {
    (void)state;
    json_auto_t *root = diff(MAKE_RUN("before.db"), MAKE_RUN("after.db", "fused()", 60000));
    assert_string_equal(text_at(kernels(root, "new"), 0, "name"), "fused()");
    assert_near(number_at(kernels(root, "new"), 0, "difference_ns"), 6e6);
    assert_string_equal(text_at(kernels(root, "vanished"), 0, "name"), "copy(float*)");
    assert_near(number_at(kernels(root, "vanished"), 0, "difference_ns"), -1e7);
}

static void lost_times_are_no_gain(void **state) {
    (void)state;
    const char *lost =
        "DELETE FROM shape_blocks; UPDATE shape_totals SET timed_launches = 0, total_ns = 0";
    json_auto_t *root = diff(MAKE_RUN("before.db"), MAKE_RUN("after.db", .sql = lost));
    json_t *first = json_array_get(kernels(root, "matched"), 0);
    assert_true(json_is_null(json_object_get(first, "difference_ns")));
    json_t *totals = json_object_get(json_object_get(root, "run"), "totals");
    for (size_t row = 0; row < json_array_size(totals); row++)
        assert_string_not_equal(text_at(totals, row, "trend"), "better");
}

static void copies_that_were_not_recorded_are_no_gain(void **state) {
    (void)state;
    const char *untraced = "INSERT INTO capture VALUES ('source', 'memory');"
                           "DELETE FROM transfers; DELETE FROM transfer_totals;"
                           "DELETE FROM shape_blocks; UPDATE shape_totals SET timed_launches = 0";
    json_auto_t *root = diff(MAKE_RUN("before.db"), MAKE_RUN("after.db", .sql = untraced));
    json_t *totals = json_object_get(json_object_get(root, "run"), "totals");
    assert_true(json_array_size(totals) > 0);
    for (size_t row = 0; row < json_array_size(totals); row++)
        assert_string_not_equal(text_at(totals, row, "trend"), "better");
}

static void every_format_warns_of_weak_evidence(void **state) {
    (void)state;
    const char *before = MAKE_RUN("before.db");
    const char *after = MAKE_RUN("after.db", .sql = "REPLACE INTO capture VALUES ('complete', 0);"
                                                    "UPDATE devices SET name = 'Other'");
    static const char *const formats[] = {"text", "json", "markdown"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        RUN_GPUPROF(outcome, "diff", before, after, "--format", formats[i]);
        assert_int_equal(outcome.status, 0);
        assert_contains(outcome.out, "incomplete");
        assert_contains(outcome.out, "judged");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_across_shapes_and_says_what_moved),
        cmocka_unit_test(lists_new_and_vanished_kernels),
        cmocka_unit_test(lost_times_are_no_gain),
        cmocka_unit_test(copies_that_were_not_recorded_are_no_gain),
        cmocka_unit_test(every_format_warns_of_weak_evidence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
