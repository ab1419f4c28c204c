#include "tests/gates/support.h"

#include <ctype.h>

#include "analyzer/compare/baseline.h"
#include "reports/baseline.h"

static const char HOST_SQL[] =
    "INSERT INTO stacks(id, site) VALUES (101, 'main at app.cu:10'), (102, 'main at app.cu:30'),"
    "  (103, 'main at app.cu:31');"
    "INSERT INTO origins VALUES (101, 1, 'cudaMalloc', 'alloc', 101, NULL),"
    "  (102, 1, 'cudaMemcpy', 'copy', 102, NULL),"
    "  (103, 1, 'cudaDeviceSynchronize', 'sync', 103, NULL);"
    "INSERT INTO memory_blocks VALUES (1, 'device', 1, 0, 4096, 1048576, 1, 900000000, 101, 101);"
    "INSERT INTO transfers VALUES (1, 1, 102, 800000000, 50000, 2000, 60000, NULL, 1048576, 'DtoH',"
    "  1, 1, NULL);"
    "INSERT INTO transfer_totals VALUES (102, 0, 'DtoH', 1, 21, 1, 1048576, 50000);"
    "INSERT INTO calls VALUES (1, 103, 810000000, 1000, 0);"
    "INSERT INTO call_totals VALUES (103, 1, 1000);"
    "INSERT INTO range_paths VALUES (1, NULL, 'step');"
    "INSERT INTO range_spans VALUES (1, 1, 1, 1000, 700000000);"
    "INSERT INTO range_totals VALUES (1, 1, 700000000);"
    "UPDATE origins SET range_path_id = 1 WHERE api_class = 'launch';"
    "INSERT INTO shape_blocks SELECT shape_id, place / 4, count(*), sum(duration_ns),"
    "  min(duration_ns), max(duration_ns) FROM (SELECT shape_id, duration_ns,"
    "  row_number() OVER (PARTITION BY shape_id ORDER BY id) - 1 AS place FROM launches)"
    "GROUP BY 1, 2;";

const char *make_run(const char *name, struct run run) {
    const char *path = scratch_path(name);
    AUTO_CLOSE_DB sqlite3 *db = test_capture(path, NULL);
    int64_t ns = run.copy_ns ?: 100000;
    int64_t copy = TEST_SHAPE(db, run.copy_name ?: "copy(float*)", "main at app.cu:20",
                              run.copy_blocks, run.copy_threads, run.copy_registers);
    int64_t tiny = TEST_SHAPE(db, "void tiny<int>(int*)", "main at app.cu:21",
                              .skip_reason = "launched only from graphs");
    test_launches(db, copy, (int)run.copy_launches ?: 100, ns);
    test_launches(db, tiny, 100, 2000);
    if (!run.without_counters)
        TEST_MEASUREMENT(db, copy, ns, {COUNTER_LOAD_REQUESTS, 1000},
                         {COUNTER_LOAD_SECTORS, 1000 * (run.sectors_per_request ?: 4)},
                         {COUNTER_STORE_REQUESTS, 0}, {COUNTER_STORE_SECTORS, 0},
                         {COUNTER_DRAM_READ, run.dram_bytes ?: 1e9, run.dram_error},
                         {COUNTER_DRAM_WRITE, 0}, {COUNTER_LOCAL_LOADS, run.spilled_sectors},
                         {COUNTER_LOCAL_STORES, 0}, {COUNTER_OCCUPANCY, run.occupancy_pct ?: 80});
    assert_ok(db_execute(db, HOST_SQL));
    assert_ok(db_execute(db, run.sql ?: ""));
    assert_ok(derive_all(db));
    return path;
}

const char *make_file(const char *name, const char *text) {
    const char *path = scratch_path(name);
    file_write(path, text, strlen(text));
    return path;
}

const char *make_baseline(const char *capture) {
    const char *path = scratch_path("baseline.json");
    RUN_GPUPROF(made, "baseline", capture, "-o", path);
    assert_string_equal(made.err, "");
    assert_int_equal(made.status, 0);
    return path;
}

char *rewrite_baseline(const char *text) {
    CLEANUP(profile_destroy_at) struct profile *profile = NULL;
    assert_ok(baseline_parse(text, strlen(text), &profile));
    char *again;
    size_t size;
    FILE *out = open_memstream(&again, &size);
    assert_ok(baseline_write(profile, out));
    fclose(out);
    return again;
}

static void join_lines(char *text) {
    char *end = text;
    for (const char *at = text; *at; at++)
        if (!isspace((unsigned char)*at))
            *end++ = *at;
        else if (end > text && end[-1] != ' ')
            *end++ = ' ';
    *end = '\0';
}

void expect_gate(const char *capture, const char *baseline, const char *rules, int status,
                 const char *const *texts) {
    const char *arguments[7] = {"gate", capture}, **next = arguments + 2;
    if (baseline) {
        *next++ = "--baseline";
        *next++ = baseline;
    }
    if (rules) {
        *next++ = "--rules";
        *next = make_file("rules.ini", rules);
    }
    CLEANUP(outcome_release) struct outcome gate = run_gpuprof(arguments);
    AUTO_FREE char *output = text_format("%s%s", gate.out, gate.err);
    if (gate.status != status)
        fail_msg("status %d, not %d:\n%s", gate.status, status, output);
    join_lines(output);
    for (; *texts; texts++)
        assert_contains(output, *texts);
}
