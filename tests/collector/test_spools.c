/* Spools that grow, are cut off, are damaged, or come several at once. */
#include <fcntl.h>

#include "collector/new_capture.h"
#include "tests/collector/captures.h"
#include "tests/collector/fuzz_spool.h"

#define MIX "launches=60 kernels=3 copies=9 syncs=3 allocations=20 faults=6 ranges=5"
#define DIGEST                                                                             \
    "SELECT name, start_ns, site FROM kernels UNION ALL SELECT name, start_ns, site FROM " \
    "api_calls"                                                                            \
    " UNION ALL SELECT key, value, NULL FROM capture"

static void a_spool_that_grows_by_odd_pieces_reads_as_a_whole_one(void **state) {
    (void)state;
    const char *whole = generate(MIX), *growing = new_directory();
    AUTO_FREE char *source = spool_path(whole);
    size_t size;
    AUTO_FREE char *bytes = file_read(source, &size);
    struct script holder = script_begin(growing); /* Holds the lock. */
    AUTO_FREE char *path = spool_path(growing);
    CLEANUP(close_at) int fd = open(path, O_WRONLY | O_TRUNC);

    AUTO_CLOSE_DB sqlite3 *db = NULL;
    assert_ok(new_capture_create(":memory:", &db));
    CLEANUP(collector_destroy_at)
    struct collector *collector = collector_create(growing, db, &(struct ingest_options){0});
    for (size_t done = 0; done < size; done += 37) {
        assert_true(write(fd, bytes + done, size - done < 37 ? size - done : 37) > 0);
        collector_recording_process(collector);
        collector_poll(collector);
    }
    assert_true(collector_recording_process(collector) > 0);
    spool_writer_abandon(holder.writer);
    script_cut(&holder);
    assert_int_equal(collector_recording_process(collector), 0);
    assert_ok(collector_finish(collector));

    AUTO_CLOSE_DB sqlite3 *reference = capture_of(whole, NULL);
    AUTO_FREE char *expected = rows_text(reference, DIGEST);
    assert_rows(db, DIGEST, expected);
}

static void a_cut_anywhere_leaves_an_incomplete_capture(void **state) {
    (void)state;
    const char *directory = generate(MIX);
    AUTO_FREE char *path = spool_path(directory);
    size_t size;
    free(file_read(path, &size));
    for (off_t length = (off_t)size - 1; length > 1000; length -= 211) {
        assert_int_equal(truncate(path, length), 0);
        AUTO_CLOSE_DB sqlite3 *db = capture_of(directory, NULL);
        assert_rows(db, FACT("complete"), "0");
        AUTO_FREE char *reason = rows_text(db, FACT("incomplete_reason"));
        assert_contains(reason, "cut off");
        assert_rows(db, "SELECT ending FROM processes", "");
    }
}

static void a_withdrawn_ending_does_not_count(void **state) {
    (void)state;
    const char *directory = new_directory();
    struct script script = script_begin(directory);
    SCRIPT_PUT(&script, RECORD_END, record_end, ENDING_EXEC, 0, SCRIPT_START_NS);
    SCRIPT_PUT(&script, RECORD_END, record_end, ENDING_EXEC, 1, SCRIPT_START_NS);
    script_cut(&script);
    AUTO_CLOSE_DB sqlite3 *db = capture_of(directory, NULL);
    AUTO_FREE char *reason = rows_text(db, FACT("incomplete_reason"));
    assert_contains(reason, "cut off");
}

static void a_reason_is_not_also_a_notice(void **state) {
    (void)state;
    const char *directory = new_directory();
    struct script script = script_begin(directory);
    spool_writer_notice(script.writer, true, "First.");
    spool_writer_notice(script.writer, true, "Second.");
    script_end(&script);
    AUTO_CLOSE_DB sqlite3 *db = capture_of(directory, NULL);
    assert_rows(db, FACT("incomplete_reason"), "First");
    assert_rows(db, "SELECT message FROM notices", "Second.");
}

static void records_that_make_no_sense_are_counted(void **state) {
    (void)state;
    const char *directory = new_directory();
    struct script script = script_begin(directory);
    script_kernel(&script, 1, 99, 1, 2);
    SCRIPT_PUT(&script, 60, record_context, 0);
    SCRIPT_PUT(&script, RECORD_KERNEL, record_context, 0);
    SCRIPT_PUT(&script, RECORD_LOSS, record_loss, LOSS_DROPPED, 10);
    script_end(&script);
    AUTO_CLOSE_DB sqlite3 *db = capture_of(directory, NULL);
    assert_rows(db, FACT("incomplete_records"), "3");
    assert_rows(db, FACT("lost_records"), "13");
    assert_rows(db, FACT("complete"), "0");
}

static void processes_share_devices_and_shapes(void **state) {
    (void)state;
    const char *directory = new_directory();
    for (int rank = 0; rank < 2; rank++) {
        struct script script = script_begin(directory);
        spool_writer_fact(script.writer, "rank", rank ? "1" : "0");
        if (rank)
            script_shape(&script, "other", 1);
        uint32_t shape = script_shape(&script, "shared", 1);
        script_kernel(&script, 0, shape, 1, 2);
        SCRIPT_PUT(&script, RECORD_SKIP, record_skip, shape,
                   rank ? SKIP_BUDGET : SKIP_REASON_COUNT);
        script_end(&script);
    }
    AUTO_CLOSE_DB sqlite3 *db = capture_of(directory, NULL);
    assert_rows(db, "SELECT count(DISTINCT shape_id), count(DISTINCT rank) FROM kernels", "1|2");
    assert_rows(db, "SELECT id, uuid FROM devices", "0|GPU-01000000-0000-0000-0000-000000000000");
    assert_rows(db, "SELECT count(skip_reason) FROM shapes", "0");
}

static void a_foreign_file_is_refused_or_reported(void **state) {
    (void)state;
    const char *directory = new_directory(), *output = scratch_path("foreign.db");
    RUN_GPUPROF(empty, "recover", directory, "-o", output);
    assert_int_equal(empty.status, 2);
    assert_contains(empty.err, "holds no spools");

    AUTO_FREE char *path = text_format("%s/x" SPOOL_SUFFIX, directory);
    file_write(path, "\1\0\1\0text", 8);
    RUN_GPUPROF(foreign, "recover", directory, "-o", output);
    assert_int_equal(foreign.status, 2);
    assert_contains(foreign.err, "not a spool");
    assert_int_equal(access(output, F_OK), -1);

    struct script script = script_begin(directory);
    script_end(&script);
    RUN_GPUPROF(mixed, "recover", directory, "-o", output);
    assert_int_equal(mixed.status, 0);
    assert_contains(mixed.err, "incomplete");
}

static void recover_gives_the_same_bytes_twice(void **state) {
    (void)state;
    const char *directory = generate("launches=5000 copies=50 faults=50 allocations=50 ranges=50");
    char *bytes[2];
    size_t sizes[2];
    for (int i = 0; i < 2; i++) {
        const char *path = scratch_path("again.db");
        RUN_GPUPROF(recover, "recover", directory, "-o", path, "--force", "--no-html");
        assert_int_equal(recover.status, 0);
        bytes[i] = file_read(path, &sizes[i]);
    }
    assert_int_equal(sizes[0], sizes[1]);
    assert_true(memcmp(bytes[0], bytes[1], sizes[0]) == 0);
    free(bytes[0]);
    free(bytes[1]);
}

static void survives_random_damage(void **state) {
    (void)state;
    AUTO_FREE char *path = spool_path(generate(MIX));
    unsigned seed = 3;
    for (int round = 0; round < 300; round++) {
        size_t size;
        AUTO_FREE char *bytes = file_read(path, &size);
        for (int i = 0; i < 12; i++)
            bytes[rand_r(&seed) % size] = (char)(rand_r(&seed) >> rand_r(&seed) % 32);
        assert_int_equal(LLVMFuzzerTestOneInput((uint8_t *)bytes, size), 0);
    }
}

static void a_window_without_work_is_explained(void **state) {
    (void)state;
    for (int has_work = 0; has_work < 2; has_work++) {
        const char *directory = new_directory();
        struct script script = script_begin(directory);
        if (has_work)
            script_kernel(&script, 0, script_shape(&script, "k", 1), 1, 2);
        SCRIPT_PUT(&script, RECORD_SPAN, record_span, .kind = SPAN_NOT_RECORDING,
                   .start_ns = SCRIPT_START_NS + 5, .end_ns = SCRIPT_START_NS + 9);
        script_end(&script);
        AUTO_CLOSE_DB sqlite3 *db = capture_of(directory, NULL);
        assert_rows(db, "SELECT count(*) FROM notices WHERE message LIKE '%window%'",
                    has_work ? "0" : "1");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_spool_that_grows_by_odd_pieces_reads_as_a_whole_one),
        cmocka_unit_test(a_cut_anywhere_leaves_an_incomplete_capture),
        cmocka_unit_test(a_withdrawn_ending_does_not_count),
        cmocka_unit_test(a_reason_is_not_also_a_notice),
        cmocka_unit_test(records_that_make_no_sense_are_counted),
        cmocka_unit_test(processes_share_devices_and_shapes),
        cmocka_unit_test(a_foreign_file_is_refused_or_reported),
        cmocka_unit_test(recover_gives_the_same_bytes_twice),
        cmocka_unit_test(survives_random_damage),
        cmocka_unit_test(a_window_without_work_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
