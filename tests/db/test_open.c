#include <sys/stat.h>

#include "tests/support/capture.h"

static struct error *try_open(const char *path) {
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    return db_open_capture(path, &db);
}

static const char *capture_after(const char *sql) {
    const char *path = scratch_path("a.db");
    db_close(test_capture(path, sql));
    return path;
}

static void each_bad_file_has_its_own_refusal(void **state) {
    (void)state;
    const char *path = scratch_path("bad.db");
    assert_fails(try_open(path), "No such file");
    file_write(path, "", 0);
    assert_fails(try_open(path), "is empty");
    file_write(path, "{\"traceEvents\": []}", 19);
    assert_fails(try_open(path), "is not a gpuprof capture");
    assert_fails(try_open(scratch_path(".")), "is a directory");
    assert_int_equal(mkfifo(scratch_path("pipe"), 0600), 0);
    assert_fails(try_open(scratch_path("pipe")), "not a regular file");
    assert_fails(try_open(capture_after("PRAGMA application_id = 0")),
                 "is an SQLite database, but");
    assert_fails(try_open(capture_after("PRAGMA user_version = 2")), "upgrade");
    assert_fails(try_open(capture_after("ALTER TABLE notices ADD big AS (zeroblob(1e7))")),
                 "computed columns");
    assert_ok(try_open(capture_after("")));
}

static void a_cut_anywhere_is_called_truncation(void **state) {
    (void)state;
    size_t size;
    AUTO_FREE char *bytes = file_read(capture_after(""), &size);
    const char *path = scratch_path("cut.db");
    for (size_t length = 1; length < size; length += 1 + length / 3) {
        file_write(path, bytes, length);
        assert_fails(try_open(path), "is truncated");
    }
}

static void the_files_own_views_never_run(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    assert_ok(db_open_capture(
        capture_after("DROP TABLE notices; CREATE VIEW notices AS WITH RECURSIVE r(message) AS"
                      " (SELECT 1 UNION ALL SELECT 1 FROM r) SELECT * FROM r"),
        &db));
    int64_t count;
    assert_fails(db_read_int(db, "SELECT count(*) FROM notices", &count), "is damaged");
}

static void work_is_capped(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    assert_ok(db_open_capture(capture_after(""), &db));
    int64_t count;
    assert_fails(db_read_int(db,
                             "SELECT count(*) FROM capture a, sqlite_schema b, sqlite_schema c,"
                             " sqlite_schema d, sqlite_schema e, sqlite_schema f, sqlite_schema g",
                             &count),
                 "more work");
}

static void a_name_is_never_a_uri(void **state) {
    (void)state;
    assert_int_equal(chdir(scratch_path(".")), 0);
    db_close(test_capture("file:b.db?mode=memory", ""));
    assert_true(db_is_database("file:b.db?mode=memory"));
    assert_ok(try_open("file:b.db?mode=memory"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_bad_file_has_its_own_refusal),
        cmocka_unit_test(a_cut_anywhere_is_called_truncation),
        cmocka_unit_test(the_files_own_views_never_run),
        cmocka_unit_test(work_is_capped),
        cmocka_unit_test(a_name_is_never_a_uri),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
