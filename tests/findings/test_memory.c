#include "analyzer/amount.h"
#include "analyzer/memory.h"
#include "tests/findings/script.h"

#define ORIGINS                                                                      \
    "INSERT INTO stacks(id, site) VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'free');" \
    "INSERT INTO origins SELECT id, 1, 'cudaMalloc', 'alloc', id, NULL FROM stacks;"

#define BLOCKS                                                                                 \
    "INSERT INTO memory_blocks(kind, process_id, device, bytes, alloc_ns, free_ns, origin_id," \
    " free_origin_id) VALUES "

#define MEMORY(name, db)                            \
    assert_ok(derive_all(db));                      \
    CLEANUP(memory_clear) struct memory name = {0}; \
    assert_ok(memory_load(db, &(name)));            \
    assert_ok(memory_load_usage(db, &(name)))

struct block {
    int64_t device, bytes, alloc_ns, free_ns, stack;
};

/* `stack` is 0 for all. */
static int64_t held_at(const struct block *blocks, int count, int64_t device, int64_t stack,
                       int64_t ns) {
    int64_t bytes = 0;
    for (const struct block *block = blocks; block < blocks + count; block++)
        if (block->device == device && (!stack || block->stack == stack) && block->alloc_ns <= ns &&
            (block->free_ns == DB_NULL || block->free_ns > ns))
            bytes += block->bytes;
    return bytes;
}

static void check_random_blocks(unsigned seed, int count) {
    AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, ORIGINS "INSERT INTO devices(id) VALUES (1)");
    AUTO_FREE struct block *blocks = NEW(struct block, count);
    int64_t leaked = 0, peaks[2] = {0};
    for (struct block *block = blocks; block < blocks + count; block++) {
        *block = (struct block){random_below(&seed, 2), 1 + random_below(&seed, MIB),
                                random_below(&seed, 20000), DB_NULL, 1 + random_below(&seed, 3)};
        if (random_below(&seed, 50))
            block->free_ns = block->alloc_ns + 1 + random_below(&seed, 3000);
        else
            leaked += block->bytes;
        assert_ok(DB_RUN(db, BLOCKS "('device', 1, ?1, ?2, ?3, ?4, ?5, iif(?4, 4, NULL))",
                         DB_INT(block->device), DB_INT(block->bytes), DB_INT(block->alloc_ns),
                         DB_INT(block->free_ns), DB_INT(block->stack)));
    }
    for (struct block *block = blocks; block < blocks + count; block++)
        peaks[block->device] =
            most(peaks[block->device], held_at(blocks, count, block->device, 0, block->alloc_ns));

    MEMORY(memory, db);
    assert_int_equal(memory.totals.leaked_bytes, leaked);
    assert_int_equal(memory.totals.allocations, count);
    assert_int_equal(memory.totals.peak_bytes, most(peaks[0], peaks[1]));
    assert_int_equal(memory.spaces.count, 2);
    VEC_FOREACH (space, &memory.spaces) {
        int64_t highest = 0;
        VEC_FOREACH (point, &space->points)
            highest = most(highest, point->used_bytes);
        assert_int_equal(space->peak_bytes, peaks[space->device]);
        assert_int_equal(highest, space->peak_bytes);
        assert_int_equal(space->points.items[space->points.count - 1].used_bytes,
                         space->leaked_bytes);
    }
    VEC_FOREACH (holder, &memory.holders)
        assert_int_equal(holder->peak_bytes,
                         held_at(blocks, count, holder->device, holder->stack_id,
                                 memory.spaces.items[holder->device].peak_ns));
}

static void peaks_and_their_holders_agree_with_brute_force(void **state) {
    (void)state;
    for (unsigned seed = 0; seed < 12; seed++)
        check_random_blocks(seed, seed < 10 ? 200 : 3000);
}

static void a_pool_is_not_counted_twice(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db =
        test_capture(NULL, ORIGINS BLOCKS
                     "('device', 1, 0, 100, 1, 9, 1, 4), ('pooled', 1, 0, 10, 2, 5, 2, 4),"
                     "('pooled', 1, 0, 20, 4, 6, 2, 4), ('pinned', 1, NULL, 7, 1, 2, 3, 4);"
                     "INSERT INTO pool_sizes VALUES (1, 1, 0, 77, 3, 64), (2, 1, 0, 77, 7, 0)");
    MEMORY(memory, db);
    const struct memory_space *gpu = memory.spaces.items;
    assert_int_equal(gpu->peak_bytes, 130);
    assert_int_equal(gpu->peak_reserved_bytes, 164);
    assert_int_equal(gpu->pool_peak_used_bytes, 30);
    assert_int_equal(gpu->pool_peak_reserved_bytes, 64);
    assert_int_equal(memory.totals.host_peak_bytes, 7);
    assert_int_equal(memory.totals.leaked_bytes, 0);
}

static void only_the_programs_own_memory_leaks(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(
        NULL, ORIGINS BLOCKS
        "('device', 1, 0, 1, 1, NULL, 1, NULL), ('device', 1, 0, 2, 1, 5, 1, NULL),"
        "('virtual', 1, 0, 40, 1, NULL, 2, NULL), ('device', 1, 0, 500, 1, NULL, 3, NULL);"
        "UPDATE stacks SET caching_allocator = 'PyTorch' WHERE id = 2;"
        "INSERT INTO frames VALUES (1, NULL, NULL, NULL, 'libcublas.so.13', 0), (2, 'main', "
        "'a.cu', 1, 'app', 1);"
        "INSERT INTO stack_frames VALUES (3, 0, 1), (3, 1, 2), (1, 0, 2), (1, 1, 1)");
    MEMORY(memory, db);
    assert_int_equal(memory.totals.leaked_bytes, 3);
    assert_int_equal(memory.holders.items[0].owner, OWNER_LIBRARY);
    assert_string_equal(memory.holders.items[0].owner_name, "cuBLAS");
    assert_int_equal(memory.holders.items[1].owner, OWNER_POOL);
    assert_int_equal(
        read_number(db, "SELECT count(*) FROM findings WHERE rule = 'leak' AND site = 'a'"), 1);
    assert_int_equal(read_number(db, "SELECT count(*) FROM findings"), 1);
}

static void a_program_named_like_a_library_still_leaks(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(
        NULL, ORIGINS BLOCKS
        "('device', 1, 0, 1, 1, NULL, 1, NULL), ('device', 1, 0, 20, 1, NULL, 2, NULL);"
        "INSERT INTO frames VALUES (1, 'cudaMalloc', NULL, NULL, 'cublas_demo', 0),"
        " (2, 'cublasCreate_v2', NULL, NULL, 'cublas_demo', 0);"
        "INSERT INTO stack_frames VALUES (1, 0, 1), (2, 0, 1), (2, 1, 2)");
    MEMORY(memory, db);
    assert_int_equal(memory.totals.leaked_bytes, 1);
}

static void an_incomplete_capture_proves_no_leak(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db =
        test_capture(NULL, ORIGINS BLOCKS "('device', 1, 0, 9, 1, NULL, 1, NULL);"
                                          "UPDATE capture SET value = 0 WHERE key = 'complete'");
    MEMORY(memory, db);
    assert_int_equal(memory.totals.leaked_bytes, 0);
    assert_int_equal(memory.totals.unproven_bytes, 9);
    assert_int_equal(read_number(db, "SELECT count(*) FROM findings"), 0);
}

static void a_process_takes_its_memory_with_it(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db =
        test_capture(NULL, ORIGINS BLOCKS
                     "('device', 2, 0, 100, 1, NULL, 1, NULL), ('device', 1, 0, 60, 20, 30, 2, 4);"
                     "INSERT INTO pool_sizes VALUES (1, 2, 0, 77, 3, 50);"
                     "INSERT INTO processes(id, end_ns, ending) VALUES (2, 10, 'exit')");
    MEMORY(memory, db);
    assert_int_equal(memory.totals.peak_bytes, 100);
    assert_int_equal(memory.spaces.items[0].peak_reserved_bytes, 150);
    assert_int_equal(memory.totals.leaked_bytes, 100);
}

static void a_failure_names_who_held_the_rest(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db =
        test_capture(NULL, ORIGINS BLOCKS
                     "('device', 1, 0, 10, 1, 90, 1, 4), ('device', 1, 0, 700, 2, 90, 2, 4),"
                     "('device', 1, 0, 999, 3, 4, 1, 4), ('device', 1, 0, 999, 60, 70, 1, 4);"
                     "INSERT INTO failed_allocations VALUES (1, 'device', 1, 0, 5000, 50, 3), (2, "
                     "'device', 1, 0, 4000, 55, 3)");
    MEMORY(memory, db);
    assert_int_equal(memory.failures.count, 1);
    const struct memory_failure *failure = memory.failures.items;
    assert_int_equal(failure->bytes, 5000);
    assert_int_equal(failure->failures, 2);
    assert_int_equal(failure->used_bytes, 710);
    assert_int_equal(failure->holders.count, 2);
    assert_string_equal(failure->holders.items[0].site, "b");
    assert_int_equal(read_number(db, "SELECT id FROM findings WHERE rule = 'out_of_memory'"), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(peaks_and_their_holders_agree_with_brute_force),
        cmocka_unit_test(a_pool_is_not_counted_twice),
        cmocka_unit_test(only_the_programs_own_memory_leaks),
        cmocka_unit_test(a_program_named_like_a_library_still_leaks),
        cmocka_unit_test(an_incomplete_capture_proves_no_leak),
        cmocka_unit_test(a_process_takes_its_memory_with_it),
        cmocka_unit_test(a_failure_names_who_held_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
