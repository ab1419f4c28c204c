#include "analyzer/flame.h"
#include "tests/support/capture.h"

/* main calls a library, which launches two kernels, and copies by itself. A third has no stack. */
static const char rows[] =
    "INSERT INTO frames VALUES(1, 'main', 'a.cu', 3, 'app', 1), (2, 'gemm', NULL, 0, 'lib', 0);"
    "INSERT INTO stacks(id) VALUES(1), (2);"
    "INSERT INTO stack_frames VALUES(1, 0, 2), (1, 1, 1), (2, 0, 1), (2, 1, 404);"
    "INSERT INTO origins(id, stack_id) VALUES(1, 1), (2, 1), (3, 2);"
    "INSERT INTO shapes(id, function_id) VALUES(1, 7), (2, 7), (3, 8), (4, 9);"
    "INSERT INTO launch_totals VALUES(1, 1, 2, 100), (2, 2, 1, 50), (3, 1, 1, 400), (4, NULL, 5, "
    "9);"
    "INSERT INTO transfer_totals(origin_id, direction, transfers, total_ns) VALUES(3, 'HtoD', 3, "
    "200);";

static void assert_flame(bool user_only, const struct flame_node *expected, size_t count) {
    AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, rows);
    CLEANUP(stacks_clear) struct stacks stacks = {0};
    assert_ok(stacks_load(db, &stacks));
    struct flame flame = {0};
    assert_ok(flame_load(db, &stacks, user_only, &flame));
    assert_int_equal(flame.nodes.count, count);
    for (size_t i = 0; i < count; i++) {
        const struct flame_node *node = &flame.nodes.items[i];
        assert_int_equal(node->kind, expected[i].kind);
        assert_int_equal(node->id, expected[i].id);
        assert_int_equal(node->depth, expected[i].depth);
        assert_near(node->events, expected[i].events);
        assert_near(node->total_ns, expected[i].total_ns);
    }
    VEC_FREE(&flame.nodes);
}

static void time_adds_up_along_each_stack(void **state) {
    (void)state;
    static const struct flame_node expected[] = {
        {FLAME_ROOT, 0, 0, 12, 759},  {FLAME_FRAME, 1, 0, 7, 750},
        {FLAME_FRAME, 2, 1, 4, 550},  {FLAME_KERNEL, 3, 8, 1, 400},
        {FLAME_KERNEL, 3, 7, 3, 150}, {FLAME_TRANSFER, 2, DIRECTION_HTOD, 3, 200},
        {FLAME_KERNEL, 1, 9, 5, 9},
    };
    assert_flame(false, expected, COUNT_OF(expected));
}

static void libraries_can_be_left_out(void **state) {
    (void)state;
    static const struct flame_node expected[] = {
        {FLAME_ROOT, 0, 0, 12, 759},  {FLAME_FRAME, 1, 0, 7, 750},
        {FLAME_KERNEL, 2, 8, 1, 400}, {FLAME_TRANSFER, 2, DIRECTION_HTOD, 3, 200},
        {FLAME_KERNEL, 2, 7, 3, 150}, {FLAME_KERNEL, 1, 9, 5, 9},
    };
    assert_flame(true, expected, COUNT_OF(expected));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_adds_up_along_each_stack),
        cmocka_unit_test(libraries_can_be_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
