#include <sys/wait.h>

#include "collector/new_capture.h"
#include "tests/collector/captures.h"

static void abandon_edit(const char *path, const char *sql) {
    pid_t editor = fork();
    if (editor == 0) {
        sqlite3 *db;
        _exit(db_open_writable(path, &db) || db_execute(db, sql) || sqlite3_db_cacheflush(db));
    }
    int status;
    waitpid(editor, &status, 0);
    assert_int_equal(status, 0);
}

static void a_capture_does_not_inherit_the_journal_of_the_one_it_replaces(void **state) {
    (void)state;
    static const char *const edits[] = {
        "PRAGMA journal_mode = WAL; UPDATE notices SET message = 'edited'",
        "BEGIN; UPDATE notices SET message = 'edited'",
    };
    const char *path = scratch_path("app.db"), *draft = scratch_path("draft.db");
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        db_close(test_capture(path, "INSERT INTO notices VALUES ('old')"));
        abandon_edit(path, edits[i]);
        db_close(test_capture(draft, "INSERT INTO notices VALUES ('new')"));
        assert_ok(new_capture_place(draft, path, true));
        AUTO_CLOSE_DB sqlite3 *db = NULL;
        assert_ok(db_open_capture(path, &db));
        assert_rows(db, "SELECT message FROM notices", "new");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_capture_does_not_inherit_the_journal_of_the_one_it_replaces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
