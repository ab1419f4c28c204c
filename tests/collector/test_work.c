/* Calls, kernels, transfers and their totals. */
#include "tests/collector/captures.h"

#define AT(time_ns) (SCRIPT_START_NS + (time_ns))

static const char *directory;
static struct script script;
static uint32_t shape, launch;

static int begin(void **state) {
    (void)state;
    script = script_begin(directory = new_directory());
    shape = script_shape(&script, "_Z3addPf", 8);
    launch = script_origin(&script, "cuLaunchKernel", API_LAUNCH, 0);
    return 0;
}

static sqlite3 *finish(void) {
    script_end(&script);
    return capture_of(directory, NULL);
}

static void folds_a_call_whichever_record_comes_first(void **state) {
    (void)state;
    script_call(&script, 1, launch, 100, 110);
    script_kernel(&script, 1, shape, 150, 190);
    script_kernel(&script, 2, shape, 250, 300);
    script_call(&script, 2, launch, 200, 220);
    AUTO_CLOSE_DB sqlite3 *db = finish();
    assert_rows(db, "SELECT name, start_ns, duration_ns, latency_ns, grid_x FROM kernels",
                "add(float*)|150|40|50|8 add(float*)|250|50|50|8");
    assert_rows(db, "SELECT name, tid, start_ns, duration_ns FROM api_calls",
                "cuLaunchKernel|77|100|10 cuLaunchKernel|77|200|20");
    assert_rows(db, "SELECT count(*) FROM calls", "0");
    assert_rows(db, FACT("complete"), "1");
}

static void keeps_calls_and_work_that_never_meet(void **state) {
    (void)state;
    script_call(&script, 1, launch, 100, 110);
    script_kernel(&script, 2, shape, 150, 190);
    SCRIPT_PUT(&script, RECORD_CALL, record_call, 3, launch, 701, AT(200), AT(210));
    AUTO_CLOSE_DB sqlite3 *db = finish();
    assert_rows(db, "SELECT start_ns, result FROM calls ORDER BY 1", "100|0 200|701");
    assert_rows(db, "SELECT origin_id, start_ns, call_ns FROM launches", "|150|");
}

static void gives_work_to_the_last_call_with_its_id(void **state) {
    (void)state;
    uint32_t copy = script_origin(&script, "cuMemcpyHtoD", API_COPY, 0);
    uint32_t sync = script_origin(&script, "cuStreamSynchronize", API_SYNC, 0);
    script_call(&script, 1, launch, 100, 110);
    script_call(&script, 1, copy, 120, 130);
    script_call(&script, 1, sync, 140, 190);
    for (int i = 0; i < 2; i++)
        SCRIPT_PUT(&script, RECORD_TRANSFER, record_transfer, 1, 0, 7, AT(150), AT(160), 1024, 0, 3,
                   DIRECTION_HTOD, 1, -1);
    AUTO_CLOSE_DB sqlite3 *db = finish();
    assert_rows(db, "SELECT origin_id, call_ns FROM transfers", "2|10 2|");
    assert_rows(db, "SELECT count(*) FROM api_calls", "3");
    assert_rows(db, "SELECT * FROM transfer_totals", "2|0|HtoD|1|11|6|2048|20");
}

static void totals_keep_lost_times_apart(void **state) {
    (void)state;
    script_call(&script, 1, script_origin(&script, "cuMemcpyHtoD", API_COPY, 0), 120, 130);
    for (int i = 0; i < 3; i++)
        SCRIPT_PUT(&script, RECORD_TRANSFER, record_transfer, 1, 0, 7, i ? 0 : AT(150),
                   i ? 0 : AT(160), 1024, 0, 1, DIRECTION_HTOD, 1, -1);
    AUTO_CLOSE_DB sqlite3 *db = finish();
    assert_rows(db, "SELECT transfers, bytes, total_ns FROM transfer_totals ORDER BY 1",
                "1|1024|10 2|2048|");
}

static void shares_a_graph_launch_among_its_nodes(void **state) {
    (void)state;
    script_call(&script, 1, script_origin(&script, "cuGraphLaunch", API_GRAPH_LAUNCH, 0), 10, 20);
    for (int i = 0; i < 3; i++)
        SCRIPT_PUT(&script, RECORD_KERNEL, record_kernel, 1, shape, 7, AT(50 + i), AT(51 + i), 9);
    AUTO_CLOSE_DB sqlite3 *db = finish();
    assert_rows(db, "SELECT origin_id, call_ns, graph_id FROM launches", "2||9 2||9 2||9");
    assert_rows(db, "SELECT name FROM api_calls", "cuGraphLaunch");
    assert_rows(db, "SELECT graph_launches, latency_launches FROM shape_totals", "3|0");
}

static void counts_a_kernel_without_times(void **state) {
    (void)state;
    script_call(&script, 1, launch, 100, 110);
    SCRIPT_PUT(&script, RECORD_KERNEL, record_kernel, 1, shape, 7, 0, 0);
    SCRIPT_PUT(&script, RECORD_LOSS, record_loss, LOSS_ZERO_TIME, 1);
    AUTO_CLOSE_DB sqlite3 *db = finish();
    assert_rows(db, "SELECT origin_id, start_ns, duration_ns FROM launches", "1||");
    assert_rows(db, "SELECT start_ns FROM api_calls", "100");
    assert_rows(db, "SELECT launches, timed_launches, min_ns FROM shape_totals", "1|0|");
    assert_rows(db, FACT("lost_records"), "1");
}

static void remembers_a_launch_that_outlasts_many_others(void **state) {
    (void)state;
    uint32_t id = UINT32_MAX - 5;
    script_call(&script, id, script_origin(&script, "cuLaunchKernelEx", API_LAUNCH, 0), 1, 2);
    for (uint32_t i = 1; i <= 300000; i++) {
        script_call(&script, id + 4 * i, launch, 10 * i, 10 * i + 1);
        script_kernel(&script, id + 4 * i, shape, 10 * i + 2, 10 * i + 3);
    }
    script_kernel(&script, id, shape, 5, 9000000);
    AUTO_CLOSE_DB sqlite3 *db = finish();
    assert_rows(db, "SELECT origin_id, launches FROM launch_totals", "1|300000 2|1");
    assert_rows(db, "SELECT count(*) FROM calls", "0");
}

/* The same id, a whole turn of 32 bits later, is another call's. */
static void tells_wrapped_ids_apart(void **state) {
    (void)state;
    script_call(&script, 5, launch, 1, 2);
    for (uint32_t quarter = 1; quarter < 4; quarter++)
        script_call(&script, (quarter << 30) + 6, launch, 10, 20);
    script_kernel(&script, 5, shape, 150, 160);
    script_call(&script, 5, launch, 100, 110);
    AUTO_CLOSE_DB sqlite3 *db = finish();
    assert_rows(db, "SELECT latency_ns FROM launches", "50");
    assert_rows(db, "SELECT count(*) FROM api_calls", "5");
}

static void totals_equal_the_rows(void **state) {
    (void)state;
    unsigned seed = 1;
    for (int i = 0; i < 4; i++)
        script_shape(&script, "_Z3mulPf", 1 + i);
    for (uint32_t i = 1; i <= 20000; i++) {
        int64_t start_ns = i * INT64_C(1000), duration_ns = rand_r(&seed) >> rand_r(&seed) % 32;
        if (rand_r(&seed) % 10)
            script_call(&script, i, launch, start_ns - 1 - rand_r(&seed) % 900, start_ns);
        script_kernel(&script, i, 1 + rand_r(&seed) % 5, start_ns, start_ns + duration_ns);
    }
    AUTO_CLOSE_DB sqlite3 *db = finish();
    assert_rows(db,
                "SELECT count(*) FROM (SELECT shape_id, count(*), sum(duration_ns),"
                " min(duration_ns), max(duration_ns), min(start_ns), max(start_ns),"
                " count(latency_ns), sum(latency_ns) FROM launches GROUP BY 1 INTERSECT"
                " SELECT shape_id, launches, total_ns, min_ns, max_ns, first_start_ns,"
                " last_start_ns, latency_launches, total_latency_ns FROM shape_totals)",
                "5");
    assert_rows(db,
                "SELECT count(*), sum(h.launches) FROM (SELECT h.launches FROM shape_histogram h"
                " WHERE shape_id = 1 AND (h.launches, total_ns) != (SELECT count(*),"
                " sum(duration_ns) FROM launches WHERE shape_id = 1 AND duration_ns >= low_ns"
                " AND duration_ns < high_ns) OR high_ns - low_ns > max(low_ns / 16, 1)) h",
                "0|");
    assert_rows(db,
                "SELECT (SELECT sum(launches) FROM shape_histogram), sum(launches),"
                " max(position) < 64, sum(total_ns) = (SELECT sum(duration_ns) FROM launches)"
                " FROM shape_blocks",
                "20000|20000|1|1");
    assert_rows(db,
                "SELECT count(*) FROM (SELECT id / 1024, min(start_ns - ifnull(latency_ns, 0))"
                " FROM launches GROUP BY 1 INTERSECT SELECT * FROM launch_chunks)",
                "20");
    assert_rows(db,
                "SELECT total_ns = (SELECT sum(duration_ns) FROM (SELECT duration_ns FROM launches"
                " WHERE shape_id = 1 ORDER BY id LIMIT 64 OFFSET 128))"
                " FROM shape_blocks WHERE shape_id = 1 AND position = 2",
                "1");
}

static void put_measurement(const struct measured_value *values, uint32_t count) {
    struct record_measurement record = {.id = 1, .shape = shape, .count = count};
    spool_writer_put(script.writer, RECORD_MEASUREMENT, &record, sizeof record, values,
                     count * sizeof *values);
}

static void ties_counters_to_their_launches(void **state) {
    (void)state;
    script_kernel(&script, 0, shape, 1, 2);
    for (uint32_t id = 1; id <= 2; id++)
        SCRIPT_PUT(&script, RECORD_KERNEL, record_kernel, id, shape, 7, AT(50), AT(90), 0,
                   LAUNCH_COUNTED);
    const struct measured_value values[] = {{COUNTER_DURATION, 1, 3, .value = 40},
                                            {COUNTER_DRAM_READ, 2, 4, .value = 512}};
    put_measurement(values, 1);
    SCRIPT_PUT(&script, RECORD_SKIP, record_skip, shape, SKIP_BUDGET);
    put_measurement(values, 2);
    SCRIPT_PUT(&script, RECORD_SKIP, record_skip, shape, SKIP_REASON_COUNT);
    AUTO_CLOSE_DB sqlite3 *db = finish();
    assert_rows(db, "SELECT * FROM measurements", "1|1|2|40|exact|3,4");
    assert_rows(db, "SELECT counter, value, launch_id FROM counter_values",
                "dram_read_bytes|512.0|3 duration_ns|40.0|2");
    assert_rows(db, "SELECT skip_reason FROM shapes", "");
}

static void demangles_a_name_of_thousands_of_characters(void **state) {
    (void)state;
    char name[4000] = "_Z1kI";
    for (int i = 0; i < 300; i++)
        strcat(name, "8Epilogue");
    strcat(name, "Evv");
    script_shape(&script, name, 1);
    AUTO_CLOSE_DB sqlite3 *db = finish();
    assert_rows(db, "SELECT substr(name, 1, 15) FROM functions WHERE id = 2", "void k<Epilogue");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(folds_a_call_whichever_record_comes_first, begin),
        cmocka_unit_test_setup(keeps_calls_and_work_that_never_meet, begin),
        cmocka_unit_test_setup(gives_work_to_the_last_call_with_its_id, begin),
        cmocka_unit_test_setup(totals_keep_lost_times_apart, begin),
        cmocka_unit_test_setup(shares_a_graph_launch_among_its_nodes, begin),
        cmocka_unit_test_setup(counts_a_kernel_without_times, begin),
        cmocka_unit_test_setup(remembers_a_launch_that_outlasts_many_others, begin),
        cmocka_unit_test_setup(tells_wrapped_ids_apart, begin),
        cmocka_unit_test_setup(totals_equal_the_rows, begin),
        cmocka_unit_test_setup(ties_counters_to_their_launches, begin),
        cmocka_unit_test_setup(demangles_a_name_of_thousands_of_characters, begin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
