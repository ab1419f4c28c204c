#include "collector/merge/merge.h"
#include "collector/merge/tables.h"
#include "collector/new_capture.h"
#include "tests/collector/captures.h"

#define MIX "launches=300 kernels=5 copies=20 syncs=4 allocations=20 faults=6 ranges=9 "
#define SET(key, value) "REPLACE INTO capture VALUES ('" key "', " #value ");"
#define RUN(start) SET("start_unix_ns", start) SET("command", 'app')

/* Writes a derived capture, changed by `sql`, and returns its path. */
static char *input(const char *name, const char *settings, const char *sql) {
    const char *path = scratch_path(name);
    AUTO_CLOSE_DB sqlite3 *db = capture_of(generate(settings), path);
    assert_ok(db_execute(db, sql));
    assert_ok(derive_all(db));
    return (char *)path;
}

#define MERGED(db, ...)                                              \
    char *db##_paths[] = {__VA_ARGS__};                              \
    AUTO_CLOSE_DB sqlite3 *db = NULL;                                \
    assert_ok(new_capture_create(":memory:", &db));                  \
    assert_ok(merge_captures(db##_paths, COUNT_OF(db##_paths), db)); \
    assert_ok(derive_all(db))

/* This fails when a table is neither listed in merge/tables.c nor derived. */
static void merging_one_capture_changes_no_table(void **state) {
    (void)state;
    char *path = input("one.db", MIX "rank=0", "");
    MERGED(db, path);
    AUTO_CLOSE_DB sqlite3 *original = NULL;
    assert_ok(db_open_capture(path, &original));
    QUERY(tables, db, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'capture'");
    while (query_next(&tables)) {
        AUTO_FREE char *sql = text_format("SELECT '%1$s', * FROM %1$s", query_text(&tables, 0));
        AUTO_FREE char *expected = rows_text(original, sql);
        assert_rows(db, sql, expected);
    }
}

static void every_reference_is_known(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, NULL);
    for (const struct merged_table *table = merged_tables;
         table < merged_tables + merged_table_count; table++) {
        QUERY(columns, db,
              "SELECT name FROM pragma_table_info(?) WHERE name GLOB '*_id' AND name != 'graph_id'",
              DB_TEXT(table->name));
        while (query_next(&columns))
            if (!column_target(table, query_text(&columns, 0)))
                fail_msg("%s.%s", table->name, query_text(&columns, 0));
    }
}

static void ranks_keep_their_events_on_one_clock(void **state) {
    (void)state;
    char *late = input("r1.db", MIX "rank=1 seed=2", RUN(5000) SET("exit_status", 3));
    MERGED(db, late, input("r0.db", MIX "rank=0", RUN(2000)));
    assert_rows(db, "SELECT rank, start_ns FROM processes", "0|0 1|3000");
    assert_rows(db, "SELECT count(*), count(DISTINCT name), count(DISTINCT device) FROM kernels",
                "600|5|2");
    assert_rows(db,
                "SELECT count(*) FROM page_faults f JOIN memory_blocks b ON b.id = allocation_id"
                " JOIN unified_events e ON e.start_ns = time_ns AND e.process_id = b.process_id",
                "12");
    assert_rows(db,
                "SELECT count(*) FROM measurements m JOIN launches l ON l.id = m.launch_id"
                " AND l.shape_id = m.shape_id AND l.duration_ns = m.duration_ns",
                "10");
    assert_rows(db, "SELECT count(*) = count(DISTINCT site) FROM stacks", "1");
    assert_rows(db, "SELECT count(*), sum(ranges) FROM range_totals", "8|18");
    assert_rows(db, FACT("exit_status"), "3");
    assert_rows(db, FACT("rank"), "");

    AUTO_CLOSE_DB sqlite3 *original = NULL;
    assert_ok(db_open_writable(late, &original));
    AUTO_FREE char *expected =
        rows_text(original, "SELECT name, start_ns + 3000, site FROM api_calls ORDER BY 2");
    assert_rows(db, "SELECT name, start_ns, site FROM api_calls WHERE rank = 1 ORDER BY 2",
                expected);
}

static void ranks_on_one_gpu_share_shapes_and_totals(void **state) {
    (void)state;
    MERGED(db, input("a.db", MIX, RUN(1000) SET("rank", 0)),
           input("b.db", MIX "counted=0",
                 RUN(1000) SET("rank", 1) SET("complete", 0) SET("incomplete_reason", 'cut')
                     SET("dropped_records", 7) "UPDATE shapes SET skip_reason = 'busy'"));
    assert_rows(db, "SELECT count(*), sum(launches) FROM shape_totals", "5|600");
    assert_rows(db, "SELECT count(skip_reason) FROM shapes", "0");
    assert_rows(db, FACT("incomplete_reason"), "in b.db, cut");
    assert_rows(db, FACT("lost_records"), "7");
}

static void collectives_correct_the_clock_of_another_host(void **state) {
    (void)state;
    MERGED(db, input("h0.db", MIX "rank=0", RUN(1000000000) SET("host", 'a')),
           input("h1.db", MIX "rank=1", RUN(1007000000) SET("host", 'b')),
           input("h2.db", MIX "rank=2", RUN(1007000500) SET("host", 'b')),
           input("h3.db", "launches=9 rank=3", RUN(1000000900) SET("host", 'c')));
    assert_rows(db, "SELECT start_ns FROM processes", "0 0 500 900");
}

static void modes_of_one_program_count_time_once(void **state) {
    (void)state;
    MERGED(db,
           input("stalls.db", "launches=50 kernels=7 counted=0",
                 RUN(1000)
                     SET("source", 'stalls') "INSERT INTO instruction_metrics"
                                             " VALUES (2, 16, 'k.cu', 4, 'stall_samples', 9)"),
           input("auto.db", "launches=100 kernels=5", RUN(2000000000)),
           input("sampled.db", "launches=200 kernels=5 counted=0",
                 RUN(4000000000) SET("counters", 'sampled') "UPDATE devices SET uuid = 'other'"));
    assert_rows(db, "SELECT count(*), count(DISTINCT pid) FROM kernels", "200|1");
    assert_rows(db, "SELECT name, line, value FROM source_metrics",
                "kernel_000002(float*, int)|4|9");
    assert_rows(db,
                "SELECT count(*), count(launch_id) FROM measurements JOIN shape_totals"
                " USING (shape_id) WHERE method = 'exact'",
                "5|0");
    assert_rows(db, FACT("start_unix_ns"), "4000000000");
    assert_rows(db, FACT("source"), "");
}

#define LINES(function, value)                                    \
    SET("source", 'memory')                                       \
    "INSERT INTO instruction_metrics(function_id, metric, value)" \
    " VALUES (" #function ", 'sectors', " #value ");"

static void another_mode_adds_neither_losses_nor_the_same_lines_again(void **state) {
    (void)state;
    const char *plain = "launches=50 kernels=3 counted=0";
    MERGED(db, input("base.db", plain, RUN(1000)),
           input("first.db", plain, RUN(2000000000) LINES(1, 7)),
           input("second.db", plain,
                 RUN(4000000000) LINES(1, 8) LINES(2, 9) SET("complete", 0)
                     SET("incomplete_reason", 'cut') SET("dropped_records", 7)));
    assert_rows(db, "SELECT value FROM source_metrics ORDER BY function_id", "7 9");
    assert_rows(db, FACT("complete"), "1");
    assert_rows(db, FACT("lost_records"), "0");
    assert_rows(db, "SELECT count(*) FROM notices WHERE message LIKE '%in second.db, cut.'", "1");
}

static void modes_of_different_commands_are_told_apart(void **state) {
    (void)state;
    MERGED(db, input("own.db", "", RUN(1000)),
           input("other.db", "", RUN(9000000000) LINES(1, 7) SET("command", './app')));
    assert_rows(db, "SELECT count(*) FROM notices WHERE message LIKE '%`./app` and `app`%'", "1");
    assert_rows(db, FACT("merged_commands"), "differ");
}

static void refuses_what_would_lose_or_double_data(void **state) {
    (void)state;
    const char *path = input("twice.db", "", ""), *output = scratch_path("out.db");
    RUN_GPUPROF(twice, "merge", "-o", output, path, path);
    assert_int_equal(twice.status, 2);
    assert_contains(twice.err, "counted twice");
    const char *both = scratch_path("both.db"), *later = input("later.db", "", RUN(8e18));
    RUN_GPUPROF(first, "merge", "--no-html", "-o", both, path, later);
    assert_int_equal(first.status, 0);
    RUN_GPUPROF(inside, "merge", "-o", output, both, later);
    assert_contains(inside.err, "counted twice");
    RUN_GPUPROF(onto, "merge", "--force", "-o", path, path);
    assert_contains(onto.err, "name another output");
    RUN_GPUPROF(foreign, "merge", "-o", output, path, "/etc/passwd");
    assert_contains(foreign.err, "not a gpuprof capture");
    assert_int_equal(access(output, F_OK), -1);
}

static void survives_absurd_values(void **state) {
    (void)state;
    char *path = input("absurd.db", MIX, RUN(9223372036854775807));
    sqlite3 *damaged = NULL;
    assert_ok(db_open_writable(path, &damaged));
    assert_ok(db_execute(damaged,
                         "UPDATE launches SET start_ns = 9223372036854775807, shape_id = -id,"
                         " duration_ns = 'long' WHERE id % 2; UPDATE origins SET id = id << 50;"
                         "UPDATE range_paths SET parent_id = id; UPDATE transfers SET bytes = -1"));
    db_close(damaged);
    MERGED(db, input("sound.db", MIX, ""), path);
    assert_rows(db, "SELECT count(*) FROM launches", "600");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merging_one_capture_changes_no_table),
        cmocka_unit_test(every_reference_is_known),
        cmocka_unit_test(ranks_keep_their_events_on_one_clock),
        cmocka_unit_test(ranks_on_one_gpu_share_shapes_and_totals),
        cmocka_unit_test(collectives_correct_the_clock_of_another_host),
        cmocka_unit_test(modes_of_one_program_count_time_once),
        cmocka_unit_test(another_mode_adds_neither_losses_nor_the_same_lines_again),
        cmocka_unit_test(modes_of_different_commands_are_told_apart),
        cmocka_unit_test(refuses_what_would_lose_or_double_data),
        cmocka_unit_test(survives_absurd_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
