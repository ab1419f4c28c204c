#include <jansson.h>

#include "common/vec.h"
#include "tests/gates/support.h"

struct slice {
    json_int_t tid;
    int64_t start_ns, end_ns;
};

static const char *text_of(json_t *event, const char *key) {
    return json_string_value(json_object_get(event, key)) ?: "";
}

static int64_t ns_of(json_t *event, const char *key) {
    return llround(1000 * json_number_value(json_object_get(event, key)));
}

static json_t *trace_of(const char *capture) {
    RUN_GPUPROF(outcome, "export", capture, "--format", "chrome");
    assert_int_equal(outcome.status, 0);
    json_auto_t *root = json_loads(outcome.out, JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(root);
    return json_incref(json_object_get(root, "traceEvents"));
}

/* Gives the first, too. */
static size_t count_events(json_t *events, const char *phase, const char *name, json_t **first) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        if (!strcmp(text_of(event, "ph"), phase) && !strcmp(text_of(event, "name"), name) &&
            !count++)
            *first = event;
    }
    return count;
}

static void chrome_has_every_event_with_flows_and_counters(void **state) {
    (void)state;
    json_auto_t *events = trace_of(MAKE_RUN("run.db", "a\"\\\n\xff()"));
    json_t *event = NULL;
    assert_int_equal(count_events(events, "X", "a\"\\\n\ufffd", &event), 100);
    assert_int_equal(ns_of(event, "ts"), 10000);
    assert_int_equal(ns_of(event, "dur"), 100000);
    assert_string_equal(text_of(json_object_get(event, "args"), "site"), "main at app.cu:20");
    assert_int_equal(count_events(events, "X", "cudaLaunchKernel", &event), 200);
    assert_int_equal(ns_of(event, "ts"), 5000);
    assert_int_equal(count_events(events, "s", "launch", &event), 201);
    assert_int_equal(count_events(events, "f", "launch", &event), 201);
    assert_int_equal(count_events(events, "X", "Device to host (pageable)", &event), 1);
    assert_int_equal(json_integer_value(json_object_get(json_object_get(event, "args"), "bytes")),
                     1 << 20);
    assert_int_equal(count_events(events, "X", "step", &event), 2); /* On the host and the GPU. */
    assert_int_equal(count_events(events, "X", "cudaDeviceSynchronize", &event), 1);
    assert_true(count_events(events, "C", "Memory used", &event) >= 2);
}

static bool cross(const struct slice *a, const struct slice *b) {
    return a->tid == b->tid && a->start_ns < b->start_ns && b->start_ns < a->end_ns &&
           a->end_ns < b->end_ns;
}

static void slices_of_one_lane_always_nest(void **state) {
    (void)state;
    json_auto_t *events = trace_of(MAKE_RUN(
        "overlaps.db",
        .sql = "UPDATE launches SET start_ns = 10000 + id * 7919 % 200 * 30000, call_ns = 0;"
               "INSERT INTO range_spans SELECT id + 1, 1, 1, id * 104729 % 9973 * 100,"
               "  id * 7919 % 997 * 50 FROM launches ORDER BY 4"));
    VEC(struct slice) slices = {0};
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        int64_t start_ns = ns_of(event, "ts");
        if (!strcmp(text_of(event, "ph"), "X"))
            *VEC_ADD(&slices) = (struct slice){json_integer_value(json_object_get(event, "tid")),
                                               start_ns, start_ns + ns_of(event, "dur")};
    }
    assert_true(slices.count > 600);
    VEC_FOREACH (a, &slices)
        VEC_FOREACH (b, &slices)
            assert_false(cross(a, b));
    VEC_FREE(&slices);
}

static void chrome_keeps_numbered_ranges_apart(void **state) {
    (void)state;
    json_auto_t *events = trace_of(MAKE_RUN(
        "numbered.db",
        .sql = "WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 31000)"
               "INSERT INTO range_paths SELECT i, NULL, 'step ' || i FROM n;"
               "INSERT INTO range_spans SELECT id, 1, id, 800000000 + 10 * id, 5 FROM range_paths"
               " WHERE id > 1"));
    json_t *early = NULL, *late = NULL;
    assert_int_equal(count_events(events, "X", "step 2", &early), 1);
    assert_int_equal(count_events(events, "X", "step 31000", &late), 1);
    assert_true(json_equal(json_object_get(early, "tid"), json_object_get(late, "tid")));
}

static void folded_stacks_run_from_the_outside_in(void **state) {
    (void)state;
    RUN_GPUPROF(outcome, "export", "--format", "folded",
                MAKE_RUN("run.db", .sql = "INSERT INTO frames VALUES"
                                          " (1, 'main', '/src/app.cu', 5, 'app', 1),"
                                          " (2, 'a;b' || char(10), NULL, NULL, 'app', 1);"
                                          "INSERT INTO stack_frames VALUES (1, 0, 2), (1, 1, 1)"));
    assert_string_equal(outcome.out, "main (app.cu:5);a,b ;[GPU] copy 10000000\n"
                                     "[GPU] tiny<int> 200000\n"
                                     "[GPU] memcpy DtoH 50000\n");
}

static void folded_stacks_leave_out_work_without_times_and_say_so(void **state) {
    (void)state;
    RUN_GPUPROF(outcome, "export", "--format", "folded",
                MAKE_RUN("lost.db", .sql = "INSERT INTO capture VALUES ('zero_time_records', 1);"
                                           "UPDATE transfer_totals SET total_ns = NULL"));
    assert_string_equal(outcome.out, "[GPU] copy 10000000\n[GPU] tiny<int> 200000\n");
    assert_contains(outcome.err, "leaves out the GPU work that has no times");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chrome_has_every_event_with_flows_and_counters),
        cmocka_unit_test(slices_of_one_lane_always_nest),
        cmocka_unit_test(chrome_keeps_numbered_ranges_apart),
        cmocka_unit_test(folded_stacks_run_from_the_outside_in),
        cmocka_unit_test(folded_stacks_leave_out_work_without_times_and_say_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
