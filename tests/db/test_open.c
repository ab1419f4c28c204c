#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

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

static void a_capture_may_be_named_like_a_database_in_memory(void **state) {
    (void)state;
    assert_int_equal(chdir(scratch_path(".")), 0);
    db_close(test_capture("./:memory:", ""));
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    assert_ok(db_open_capture(":memory:", &db));
    int64_t devices;
    assert_ok(db_read_int(db, "SELECT count(*) FROM devices", &devices));
    assert_int_equal(devices, 1);
}

static void a_path_too_long_for_sqlite_is_called_so(void **state) {
    (void)state;
    AUTO_FREE char *name = text_format("%0250d", 0);
    assert_int_equal(chdir(scratch_path(".")), 0);
    for (int depth = 0; depth < 2; depth++)
        assert_true(mkdir(name, 0700) == 0 && chdir(name) == 0);
    assert_int_equal(rename(capture_after(""), "a.db"), 0);
    assert_fails(try_open("a.db"), "use a shorter one");
}

static void an_unfinished_edit_is_not_called_damage(void **state) {
    (void)state;
    const char *path = capture_after("");
    pid_t editor = fork();
    if (editor == 0) {
        sqlite3 *db;
        _exit(db_open_writable(path, &db) ||
              db_execute(db, "BEGIN; INSERT INTO notices VALUES ('x')") ||
              sqlite3_db_cacheflush(db));
    }
    int status;
    waitpid(editor, &status, 0);
    assert_int_equal(status, 0);
    assert_fails(try_open(path), "journal_mode = DELETE");

    AUTO_CLOSE_DB sqlite3 *db = NULL;
    assert_ok(db_open_writable(path, &db));
    assert_ok(db_execute(db, "PRAGMA journal_mode = DELETE"));
    assert_ok(try_open(path));
}

static void a_failed_write_names_its_cause(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    assert_ok(db_open_writable(scratch_path("limited.db"), &db));
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 16, before.rlim_max});
    struct error *error = db_execute(db, "CREATE TABLE t AS SELECT zeroblob(1e7)");
    setrlimit(RLIMIT_FSIZE, &before);
    assert_fails(error, "File too large");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_bad_file_has_its_own_refusal),
        cmocka_unit_test(a_cut_anywhere_is_called_truncation),
        cmocka_unit_test(the_files_own_views_never_run),
        cmocka_unit_test(work_is_capped),
        cmocka_unit_test(a_name_is_never_a_uri),
        cmocka_unit_test(a_capture_may_be_named_like_a_database_in_memory),
        cmocka_unit_test(a_path_too_long_for_sqlite_is_called_so),
        cmocka_unit_test(an_unfinished_edit_is_not_called_damage),
        cmocka_unit_test(a_failed_write_names_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
