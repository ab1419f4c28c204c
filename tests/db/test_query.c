#include "tests/support/capture.h"

static void missing_values_round_trip_as_null(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, "CREATE TABLE t(a, b, c)");
    QUERY(insert, db, "INSERT INTO t VALUES (?, ?, ?)");
    QUERY_RUN(&insert, DB_INT(DB_NULL), DB_REAL(NAN), DB_TEXT(NULL));
    QUERY_RUN(&insert, DB_INT(INT64_MAX), DB_REAL(0.5), DB_TEXT("b"));
    assert_ok(query_finish(&insert));

    QUERY(rows, db, "SELECT a, b, c FROM t");
    assert_true(query_next(&rows));
    assert_true(query_is_null(&rows, 0) && isnan(query_real(&rows, 1)));
    assert_int_equal(query_int_or(&rows, 0, 7), 7);
    assert_null(query_text(&rows, 2));
    assert_true(query_next(&rows));
    assert_true(query_int(&rows, 0) == INT64_MAX && query_real(&rows, 1) == 0.5);
    assert_int_equal(query_word(&rows, 2, (const char *[]){NULL, "a", "b"}, 3), 2);
    assert_false(query_next(&rows));
    assert_ok(query_finish(&rows));
}

static void the_first_failure_sticks(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, "CREATE TABLE t(a UNIQUE)");
    QUERY(insert, db, "INSERT INTO t VALUES (?)");
    for (int i = 0; i < 4; i++)
        QUERY_RUN(&insert, DB_INT(i / 2));
    assert_fails(query_finish(&insert), "UNIQUE");
    int64_t count;
    assert_ok(db_read_int(db, "SELECT count(*) FROM t", &count));
    assert_int_equal(count, 1);

    QUERY(wrong, db, "SELECT b FROM t WHERE a = ?", DB_INT(1));
    assert_false(query_next(&wrong));
    assert_fails(query_finish(&wrong), "no such column");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(missing_values_round_trip_as_null),
        cmocka_unit_test(the_first_failure_sticks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
