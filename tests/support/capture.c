#include "tests/support/capture.h"

#include "collector/collector.h"

extern const char capture_schema[];

static const char RUN_SQL[] =
    "INSERT INTO capture VALUES ('complete', 1), ('lost_records', 0), ('command', './app'),"
    "  ('exit_status', 0), ('wall_ns', 1000000000), ('counters', 'auto');"
    "INSERT INTO processes(id, pid, start_ns, cuda_start_ns, end_ns, ending)"
    "  VALUES (1, 100, 0, 0, 1000000000, 'exit');"
    "INSERT INTO threads VALUES (1, 1, 100, 'app');"
    "INSERT INTO streams VALUES (1, 1, 0, 7);"
    "INSERT INTO devices VALUES (0, 'GPU-0', 'node', 'NVIDIA H100 80GB HBM3', 85017493504, 9, 0,"
    "  132, 32, 1024, 2048, 32, 65536, 65536, 49152, 232448, 233472, 1024, 52428800, 1980000,"
    "  2619000, 5120, 3, 2);";

static sqlite3 *empty_capture(const char *path) {
    sqlite3 *db = NULL;
    if (path)
        unlink(path);
    assert_ok(db_open_writable(path ?: ":memory:", &db));
    assert_ok(db_execute(db, "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF"));
    assert_ok(db_execute(db, capture_schema));
    return db;
}

sqlite3 *test_capture(const char *path, const char *sql) {
    sqlite3 *db = empty_capture(path);
    assert_ok(db_execute(db, RUN_SQL));
    assert_ok(db_execute(db, sql ?: ""));
    return db;
}

int64_t test_shape(sqlite3 *db, struct test_shape shape) {
    assert_ok(DB_RUN(db,
                     "INSERT INTO functions(name, mangled) SELECT ?1, ?1"
                     " WHERE NOT EXISTS (SELECT 1 FROM functions WHERE name = ?1)",
                     DB_TEXT(shape.name)));
    assert_ok(DB_RUN(db,
                     "INSERT INTO shapes(function_id, device, grid_x, grid_y, grid_z, block_x,"
                     "  block_y, block_z, registers, static_shared_bytes, dynamic_shared_bytes,"
                     "  local_bytes, cache_config, skip_reason)"
                     " SELECT id, 0, ?, 1, 1, ?, 1, 1, ?, 0, ?, 0, 0, ? FROM functions"
                     " WHERE name = ?",
                     DB_INT(shape.blocks ?: 1024), DB_INT(shape.threads ?: 256),
                     DB_INT(shape.registers ?: 32), DB_INT(shape.shared_bytes),
                     DB_TEXT(shape.skip_reason), DB_TEXT(shape.name)));
    int64_t id = sqlite3_last_insert_rowid(db);
    assert_ok(
        DB_RUN(db, "INSERT INTO stacks(id, site) VALUES (?, ?)", DB_INT(id), DB_TEXT(shape.site)));
    assert_ok(DB_RUN(db,
                     "INSERT INTO origins VALUES (?1, 1, 'cudaLaunchKernel', 'launch', ?1, NULL)",
                     DB_INT(id)));
    return id;
}

void test_launches(sqlite3 *db, int64_t shape_id, int count, int64_t duration_ns) {
    QUERY(
        insert, db,
        "INSERT INTO launches(shape_id, stream_id, origin_id, start_ns, duration_ns, latency_ns,"
        "  call_ns) VALUES (?1, 1, ?1, 10000 + ifnull("
        "    (SELECT start_ns + duration_ns FROM launches ORDER BY id DESC), 0), ?2, 5000, 3000)");
    for (int i = 0; i < count; i++)
        QUERY_RUN(&insert, DB_INT(shape_id), DB_INT(duration_ns));
    assert_ok(query_finish(&insert));

    static const char *const totals[] = {
        "REPLACE INTO shape_totals SELECT ?1, count(*), count(*), 0, sum(duration_ns),"
        "  min(duration_ns), max(duration_ns), total(1.0 * duration_ns * duration_ns),"
        "  min(start_ns), max(start_ns), count(*), sum(latency_ns), min(latency_ns),"
        "  max(latency_ns) FROM launches WHERE shape_id = ?1",
        "REPLACE INTO shape_histogram SELECT ?1, duration_ns, duration_ns + 1, count(*),"
        "  sum(duration_ns) FROM launches WHERE shape_id = ?1 GROUP BY duration_ns",
        "DELETE FROM launch_totals WHERE shape_id = ?1",
        "INSERT INTO launch_totals SELECT ?1, ?1, launches, total_ns FROM shape_totals"
        " WHERE shape_id = ?1",
    };
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        assert_ok(DB_RUN(db, totals[i], DB_INT(shape_id)));
}

static void put_counters(sqlite3 *db, int64_t id, const struct test_counter *counters,
                         size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_ok(DB_RUN(db, "REPLACE INTO counter_values VALUES (?, ?, ?, ?, NULL)", DB_INT(id),
                         DB_TEXT(counter_table[counters[i].counter].key),
                         DB_REAL(counters[i].value), DB_REAL(counters[i].error ?: NAN)));
}

int64_t test_measurement(sqlite3 *db, int64_t shape_id, int64_t duration_ns,
                         const struct test_counter *counters, size_t count) {
    bool sampled = false;
    for (size_t i = 0; i < count; i++)
        sampled |= counters[i].error > 0;
    assert_ok(DB_RUN(db,
                     "INSERT INTO measurements(shape_id, launch_id, duration_ns, method, ordinals)"
                     " SELECT ?1, iif(?3, NULL, min(id)), ?2, iif(?3, 'sampled', 'exact'),"
                     "   iif(?3, NULL, '0') FROM launches WHERE shape_id = ?1 AND duration_ns = ?2",
                     DB_INT(shape_id), DB_INT(duration_ns), DB_INT(sampled)));
    int64_t id = sqlite3_last_insert_rowid(db);
    const double fmas = TEST_FP32_FLOPS_PER_S / TEST_SM_CLOCK_HZ / 2;
    const struct test_counter usual[] = {
        {COUNTER_DURATION, duration_ns},
        {COUNTER_SM_CLOCK, TEST_SM_CLOCK_HZ},
        {COUNTER_L2_CLOCK, 1e9},
        {COUNTER_DRAM_CLOCK, 1e9},
        {COUNTER_DRAM_PEAK, TEST_DRAM_BYTES_PER_S / 1e9},
        {COUNTER_L2_PEAK, TEST_L2_BYTES_PER_S / 1e9},
        {COUNTER_FP16_FMA_PEAK, fmas},
        {COUNTER_FP32_FMA_PEAK, fmas},
        {COUNTER_FP64_FMA_PEAK, fmas / 2},
    };
    put_counters(db, id, usual, COUNT_OF(usual));
    put_counters(db, id, counters, count);
    return id;
}

sqlite3 *test_capture_of_records(const char *path, void (*record)(struct spool_writer *writer)) {
    AUTO_FREE char *spools = text_copy(scratch_path("spools-XXXXXX"));
    assert_non_null(mkdtemp(spools));
    struct spool_writer *writer = NULL;
    assert_ok(spool_writer_create(spools, 0, false, &writer));
    record(writer);
    spool_writer_destroy(writer);

    sqlite3 *db = empty_capture(path);
    assert_ok(db_execute(db, "BEGIN"));
    CLEANUP(collector_destroy_at)
    struct collector *collector = collector_create(spools, db, &(struct ingest_options){0});
    assert_ok(collector_finish(collector));
    assert_ok(db_execute(db, "COMMIT"));
    return db;
}
