#include "analyzer/unified.h"
#include "tests/findings/script.h"

#define BASE (1024 * MIB)
#define BYTES (8 * MIB)

static void add_block(struct script *run, int64_t id) {
    assert_ok(DB_RUN(run->db,
                     "INSERT INTO memory_blocks VALUES (?, 'managed', 1, 0, ?, ?, 0, 1e10, ?4, ?4)",
                     DB_INT(id), DB_INT(BASE), DB_INT(BYTES),
                     DB_INT(script_origin(run, "allocation", "cudaMallocManaged", API_ALLOC))));
}

/* A fault, and the move of the whole block that it causes. */
static void fault(struct script *run, int64_t block, enum unified_event side, int64_t start_ns,
                  int64_t duration_ns) {
    bool cpu = side == UNIFIED_CPU_FAULT;
    assert_ok(DB_RUN(
        run->db,
        "INSERT INTO unified_events(event, process_id, device, start_ns, duration_ns,"
        "  address, value, direction, cause, is_write, stack_id, block_id)"
        " VALUES (?1, 1, iif(?2, NULL, 0), ?3, iif(?2, 0, ?4), ?5, 3, NULL, NULL, NOT ?2, ?7, ?8),"
        "  ('migration', 1, 0, ?3 + 10, ?4 - 10, ?5, ?6, iif(?2, 'DtoH', 'HtoD'), 'fault', NULL, "
        "NULL, ?8)",
        DB_TEXT(unified_event_words[side]), DB_INT(cpu), DB_INT(start_ns), DB_INT(duration_ns),
        DB_INT(BASE), DB_INT(BYTES),
        DB_INT(cpu ? script_origin(run, "host access", "", API_SYNC) : DB_NULL), DB_INT(block)));
}

static void round_trip(struct script *run, int64_t block) {
    script_launch(run, "launch", 5 * MS);
    fault(run, block, UNIFIED_GPU_FAULT, run->gpu_ns - 5 * MS, 4 * MS);
    script_sync(run, "wait");
    fault(run, block, UNIFIED_CPU_FAULT, run->host_ns, 2 * MS);
    run->host_ns += 2 * MS;
}

static void one_round_trip_wants_a_prefetch(void **state) {
    (void)state;
    SCRIPT(run);
    for (int64_t block = 1; block <= 3; block++) {
        add_block(&run, block);
        round_trip(&run, block);
    }
    script_finish(&run);
    CLEANUP(unified_clear) struct unified unified = {0};
    assert_ok(unified_load(run.db, &unified));
    assert_ok(unified_load_maps(run.db, &unified));
    assert_int_equal(unified.allocations.count, 3);
    assert_int_equal(unified.totals.traffic.gpu_faults_with_kernel, 9);
    VEC_FOREACH (allocation, &unified.allocations) {
        assert_int_equal(allocation->traffic.bouncing_bytes, 0);
        assert_int_equal(allocation->traffic.stall_ns, 4 * MS);
        assert_in_range(allocation->traffic.host_stall_ns, 2 * MS, 3 * MS);
        assert_contains(allocation->advice, "cudaMemPrefetchAsync");
        assert_contains(allocation->advice, "to the host before the access in host access");
        int64_t mapped_bytes = 0;
        VEC_FOREACH (cell, &allocation->map)
            mapped_bytes += cell->to_device_bytes + cell->to_host_bytes;
        assert_int_equal(mapped_bytes, 2 * BYTES);
    }
    assert_int_equal(run.findings.list.count, 1);
    assert_string_equal(run.findings.list.items[0].rule, "on_demand_faults");
    assert_string_equal(run.findings.list.items[0].site, "launch");
    assert_in_range(run.findings.list.items[0].stake_ns, 18 * MS, 21 * MS);
}

static void repeated_round_trips_are_thrashing(void **state) {
    (void)state;
    SCRIPT(run);
    add_block(&run, 1);
    for (int round = 0; round < 10; round++)
        round_trip(&run, 1);
    script_finish(&run);
    struct unified_totals totals;
    assert_ok(unified_totals_load(run.db, &totals));
    assert_int_equal(totals.traffic.bouncing_bytes, BYTES);
    assert_int_equal(totals.traffic.bounced_bytes, 18 * BYTES);
    assert_int_equal(run.findings.list.count, 1);
    assert_string_equal(run.findings.list.items[0].rule, "thrashing");
    assert_contains(run.findings.list.items[0].fix, "host access");
}

static void a_fault_belongs_to_the_nearest_kernel_of_its_process(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(
        NULL, "INSERT INTO processes(id) VALUES (2); INSERT INTO streams VALUES (2, 2, 0, 7);"
              "INSERT INTO launches(id, stream_id, start_ns, duration_ns) VALUES"
              " (1, 1, 1000, 1000), (2, 2, 1500, 9000), (3, 1, 5000, 1000), (4, 1, 90000000, 10);"
              "INSERT INTO unified_events(event, process_id, device, start_ns, duration_ns, value)"
              " SELECT 'gpu_fault', 1, 0, column1, 5, 1"
              " FROM (VALUES (990), (1600), (2100), (4900), (5500), (40000000))");
    assert_ok(derive_all(db));
    QUERY(row, db, "SELECT group_concat(ifnull(kernel_id, '-'), '') FROM page_faults");
    assert_true(query_next(&row));
    assert_string_equal(query_text(&row, 0), "11133-");
}

static void moves_stand_in_for_faults_that_the_driver_dropped(void **state) {
    (void)state;
    SCRIPT(run);
    add_block(&run, 1);
    script_launch(&run, "launch", 50 * MS);
    for (int64_t i = 0; i < 40; i++)
        fault(&run, 1, UNIFIED_GPU_FAULT, run.gpu_ns - 45 * MS + i * MS, MS - 5);
    assert_ok(
        db_execute(run.db, "DELETE FROM unified_events WHERE event <> 'migration' AND id > 20"));
    script_finish(&run);
    CLEANUP(unified_clear) struct unified unified = {0};
    assert_ok(unified_load(run.db, &unified));
    assert_int_equal(unified.totals.traffic.gpu_faults, 10 * 3);
    assert_in_range(unified.totals.traffic.stall_ns, 39 * MS, 40 * MS);
    QUERY(notice, run.db, "SELECT message FROM notices");
    assert_true(query_next(&notice));
    assert_contains(query_text(&notice, 0), "30 moves of pages lack");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_round_trip_wants_a_prefetch),
        cmocka_unit_test(moves_stand_in_for_faults_that_the_driver_dropped),
        cmocka_unit_test(repeated_round_trips_are_thrashing),
        cmocka_unit_test(a_fault_belongs_to_the_nearest_kernel_of_its_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
