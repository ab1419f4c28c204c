#include "analyzer/source.h"
#include "tests/support/capture.h"

static const char ROWS[] =
    "INSERT INTO functions VALUES (1, 'k', 'k'), (2, 'bare', 'bare');"
    "INSERT INTO instruction_metrics VALUES"
    " (1, 16, '/a.cu', 5, 'sectors', 320), (1, 16, '/a.cu', 5, 'ideal_sectors', 40),"
    /* A broadcast moves less than its ideal, which must not hide its neighbour's waste. */
    " (1, 32, '/a.cu', 5, 'sectors', 10), (1, 32, '/a.cu', 5, 'ideal_sectors', 300),"
    " (1, 48, '/a.cu', 6, 'sectors', 1000), (1, 48, '/a.cu', 6, 'ideal_sectors', 930),"
    " (1, 48, '/a.cu', 6, 'stall_wait', 5), (1, 64, '/a.cu', 6, 'stall_long_scoreboard', 70),"
    " (1, 64, '/a.cu', 6, 'stall_long_scoreboard', 20), (1, 64, '/a.cu', 6, 'stall_samples', 90),"
    " (1, 80, '/b.h', 5, 'stall_from_the_future', 5),"
    " (2, 0, NULL, NULL, 'stall_wait', 1), (2, 16, NULL, NULL, 'stall_wait', 2);"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20)"
    " INSERT INTO source_text SELECT '/a.cu', i, 'line ' || i FROM n";

#define LOADED(name, sql)                           \
    CLEANUP(source_clear) struct source name = {0}; \
    do {                                            \
        sqlite3 *db = test_capture(NULL, sql);      \
        assert_ok(source_load(db, &(name)));        \
        sqlite3_close(db);                          \
    } while (0)

static void lines_rank_by_waste_and_by_stalls(void **state) {
    (void)state;
    LOADED(source, ROWS);
    const struct source_line *line = source_worst_line(&source, 1, FLAW_SECTORS);
    assert_string_equal(line->text, "line 5");
    assert_int_equal(line->counts.excess_sectors, 280);
    assert_near(line->heat, 0.8);

    line = source_worst_line(&source, 1, FLAW_STALLS);
    assert_int_equal(line->line, 6);
    assert_int_equal(line->pc_offset, 64);
    assert_int_equal(line->counts.stall_samples, 95);
    assert_string_equal(line->counts.stalls.items[0].reason->key, "long_scoreboard");
    assert_null(source_worst_line(&source, 1, FLAW_DIVERGENCE));
    assert_null(source_worst_line(&source, 9, FLAW_STALLS));
    assert_int_equal(source.stall_samples, 103);
}

static void context_lines_come_once_and_in_order(void **state) {
    (void)state;
    LOADED(source, ROWS);
    const struct source_kernel *kernel = &source.kernels.items[0];
    assert_int_equal(kernel->lines.count, 9);
    for (int i = 0; i < 8; i++)
        assert_int_equal(kernel->lines.items[i].line, 2 + i);
    const struct source_line *header = &kernel->lines.items[8];
    assert_null(header->text);
    assert_string_equal(header->counts.stalls.items[0].reason->key, "misc");
}

static void without_a_line_table_instructions_stand_alone(void **state) {
    (void)state;
    LOADED(source, ROWS);
    assert_false(source.kernels.items[1].has_lines);
    AUTO_FREE char *place = source_line_place(source_worst_line(&source, 2, FLAW_STALLS));
    assert_string_equal(place, "+0x10");
}

static void damaged_rows_neither_overflow_nor_crash(void **state) {
    (void)state;
    LOADED(source, "INSERT INTO instruction_metrics VALUES (NULL, NULL, NULL, NULL, NULL, NULL),"
                   " (7, 0, '', 9223372036854775807, 'sectors', 9223372036854775807),"
                   " (7, 0, '', 9223372036854775807, 'sectors', 9223372036854775807),"
                   " (7, 9223372036854775807, 'x', -9223372036854775808, 'stall_wait', -4)");
    assert_true(source_worst_line(&source, 7, FLAW_SECTORS)->counts.excess_sectors > 0);
    assert_null(source_worst_line(&source, 7, FLAW_STALLS));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_rank_by_waste_and_by_stalls),
        cmocka_unit_test(context_lines_come_once_and_in_order),
        cmocka_unit_test(without_a_line_table_instructions_stand_alone),
        cmocka_unit_test(damaged_rows_neither_overflow_nor_crash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
