#include "analyzer/ranges.h"
#include "analyzer/sweep/held.h"
#include "tests/findings/script.h"

/* Twice: step { launch; layer { step { graph launch } copy } }. The GPU runs far behind the host.
 */
static const char nested[] =
    "INSERT INTO range_paths VALUES (1, NULL, 'step'), (2, 1, 'layer'), (3, 2, 'step'), (4, NULL, "
    "'load');"
    "INSERT INTO origins VALUES (1, 1, 'k', 'launch', NULL, 1), (2, 1, 'g', 'graph_launch', NULL, "
    "3),"
    " (3, 1, 'c', 'copy', NULL, 2);"
    "INSERT INTO range_spans VALUES (1, 1, 1, 0, 50), (2, 1, 2, 20, 25), (3, 1, 3, 21, 9),"
    " (4, 1, 1, 100, 50), (5, 1, 2, 120, 25), (6, 1, 3, 121, 9), (7, 1, 4, 200, 500);"
    "INSERT INTO launches(stream_id, origin_id, start_ns, duration_ns, latency_ns, call_ns) VALUES"
    " (1, 1, 1000, 100, 990, 2), (1, 2, 1110, 200, 1085, NULL),"
    " (1, 1, 2000, 100, 1890, 2), (1, 2, 2110, 200, 1985, NULL);"
    "INSERT INTO transfers(stream_id, origin_id, start_ns, duration_ns, latency_ns, call_ns, "
    "bytes, direction)"
    " VALUES (1, 3, 1320, 30, 1280, 2, 64, 'DtoH'), (1, 3, 2320, 30, 2180, 2, 64, 'DtoH')";

static void work_counts_for_every_range_around_its_launch(void **state) {
    (void)state;
    SCRIPT(run);
    assert_ok(db_execute(run.db, nested));
    script_finish(&run);
    CLEANUP(ranges_clear) struct ranges ranges = {0};
    assert_ok(ranges_load(run.db, &ranges));

    const struct {
        int64_t path_id, depth, kernel_ns, copy_bytes, gpu_span_ns;
    } expected[] = {{1, 0, 600, 128, 700}, {2, 1, 400, 128, 480}, {3, 2, 400, 0, 400}, {4}};
    assert_int_equal(ranges.nodes.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        const struct range_node *node = &ranges.nodes.items[i];
        assert_int_equal(node->path_id, expected[i].path_id);
        assert_int_equal(node->depth, expected[i].depth);
        assert_int_equal(node->work.kernel_ns, expected[i].kernel_ns);
        assert_int_equal(node->work.copy_bytes, expected[i].copy_bytes);
        assert_int_equal(node->work.gpu_span_ns, expected[i].gpu_span_ns);
    }
    assert_int_equal(
        read_number(run.db, "SELECT gpu_start_ns FROM range_projections WHERE range_id = 5"), 2110);

    const struct range_total *step = ranges.totals.items;
    assert_string_equal(step->name, "step");
    assert_int_equal(step->work.ranges, 4);
    assert_int_equal(step->work.kernel_ns, 600);
    assert_int_equal(step->work.host_ns, 100);
}

static void the_profiler_s_time_is_no_range_s_own(void **state) {
    (void)state;
    SCRIPT(run);
    assert_ok(db_execute(run.db, nested));
    /* These hold the host in the first step, the GPU between two kernels, and another thread. */
    assert_ok(db_execute(run.db, "INSERT INTO spans VALUES (1, 'profiler_counting', 1, 1, 30, 40),"
                                 " (2, 'profiler_counting', 1, 1, 1050, 70),"
                                 " (3, 'profiler_counting', 1, 2, 300, 100);"
                                 "INSERT INTO range_paths VALUES (5, NULL, 'unseen')"));
    script_finish(&run);
    CLEANUP(ranges_clear) struct ranges ranges = {0};
    assert_ok(ranges_load(run.db, &ranges));
    assert_int_equal(ranges.nodes.count, 4);
    assert_int_equal(ranges.nodes.items[0].work.host_ns, 100 - 20);
    assert_int_equal(ranges.nodes.items[0].work.gpu_span_ns, 700 - 10);
    assert_int_equal(ranges.nodes.items[3].work.host_ns, 500);
}

static void a_range_that_waits_lasts_as_long_as_its_work(void **state) {
    (void)state;
    SCRIPT(run);
    script_counted_launch(&run, "launch", 5 * MS, 80 * MS);
    script_sync(&run, "wait");
    assert_ok(db_execute(run.db, "INSERT INTO range_paths VALUES (1, NULL, 'step');"
                                 "UPDATE origins SET range_path_id = 1"));
    assert_ok(
        DB_RUN(run.db, "INSERT INTO range_spans VALUES (1, 1, 1, 0, ?)", DB_INT(run.host_ns)));
    int64_t before_ns = read_number(run.db, "SELECT min(start_ns) FROM spans");
    assert_ok(DB_RUN(run.db, "UPDATE range_spans SET start_ns = ?1, duration_ns = duration_ns - ?1",
                     DB_INT(before_ns - CALL_NS)));
    script_finish(&run);
    assert_in_range(read_number(run.db, "SELECT host_ns FROM range_name_totals"), 5 * MS, 6 * MS);
}

static void held_time_equals_a_count_of_its_instants(void **state) {
    (void)state;
    enum { PROCESSES = 3, LENGTH = 300 };
    unsigned seed = 1;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, NULL);
    bool is_held[PROCESSES + 1][LENGTH] = {0};
    for (int i = 0; i < 30; i++) {
        int64_t process = 1 + random_below(&seed, PROCESSES - 1);
        int64_t start = random_below(&seed, LENGTH - 20), length = random_below(&seed, 20);
        memset(&is_held[process][start], true, length);
        assert_ok(DB_RUN(db, "INSERT INTO spans VALUES (NULL, 'profiler_flush', ?, 1, ?, ?)",
                         DB_INT(process), DB_INT(start), DB_INT(length)));
    }
    CLEANUP(held_destroy_at) struct held *held = NULL;
    assert_ok(held_load(db, HELD_PROCESS, &held));
    for (int i = 0; i < 2000; i++) {
        int64_t process = random_below(&seed, PROCESSES + 1), start = random_below(&seed, LENGTH);
        int64_t end = start + random_below(&seed, LENGTH - start), count = 0;
        for (int64_t at = start; at < end; at++)
            count += is_held[process][at];
        assert_int_equal(held_ns(held, process, start, end), count);
    }
}

static void paths_in_a_circle_or_nested_without_end_still_load(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(
        NULL,
        "WITH RECURSIVE n(id) AS (VALUES (1) UNION ALL SELECT id + 1 FROM n WHERE id < 100000)"
        " INSERT INTO range_paths SELECT id, iif(id = 1, 3, id - 1), 'open' FROM n;"
        "INSERT INTO range_totals VALUES (100000, 1, 5)");
    assert_ok(derive_all(db));
    CLEANUP(ranges_clear) struct ranges ranges = {0};
    assert_ok(ranges_load(db, &ranges));
    assert_int_equal(ranges.path_count, 100000);
    assert_int_equal(ranges.nodes.items[RANGES_LISTED - 1].depth, RANGES_LISTED - 1);
    assert_int_equal(ranges.totals.count, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_counts_for_every_range_around_its_launch),
        cmocka_unit_test(the_profiler_s_time_is_no_range_s_own),
        cmocka_unit_test(a_range_that_waits_lasts_as_long_as_its_work),
        cmocka_unit_test(held_time_equals_a_count_of_its_instants),
        cmocka_unit_test(paths_in_a_circle_or_nested_without_end_still_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
