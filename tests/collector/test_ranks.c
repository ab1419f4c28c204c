#include "analyzer/ranks.h"
#include "tests/collector/captures.h"

enum { COMPUTE = 1, ALL_REDUCE = 2 };

static struct script begin_rank(const char *directory, const char *rank) {
    struct script script = script_begin(directory);
    if (rank)
        spool_writer_fact(script.writer, "rank", rank);
    script_shape(&script, "gemm", 1);
    script_shape(&script, "ncclDevKernel_AllReduce_Sum_f32_RING_LL", 1);
    return script;
}

static sqlite3 *derived(const char *directory, const char *path, struct ranks *ranks) {
    sqlite3 *db = capture_of(directory, path);
    assert_ok(derive_all(db));
    assert_ok(ranks_load(db, ranks));
    return db;
}

/* Each step, every rank computes and then waits in a collective that ends at 900. */
static const char *job(const int64_t starts_ns[3], const int64_t computes_ns[3]) {
    const char *directory = new_directory();
    for (int rank = 0; rank < 3; rank++) {
        struct script script = begin_rank(directory, (char[]){(char)('0' + rank), '\0'});
        for (int64_t step_ns = 0; step_ns < 20000; step_ns += 1000) {
            int64_t start_ns = step_ns + starts_ns[rank], end_ns = start_ns + computes_ns[rank];
            script_kernel(&script, 0, COMPUTE, start_ns, end_ns);
            script_kernel(&script, 0, ALL_REDUCE, end_ns, step_ns + 900);
        }
        script_end(&script);
    }
    return directory;
}

static void names_the_rank_that_computes_longest(void **state) {
    (void)state;
    CLEANUP(ranks_release) struct ranks ranks = {0};
    const char *path = scratch_path("job.db");
    AUTO_CLOSE_DB sqlite3 *db =
        derived(job((int64_t[]){0, 0, 0}, (int64_t[]){500, 800, 500}), path, &ranks);
    assert_rows(db,
                "SELECT rank, compute_ns, communication_ns, wait_ns, times_last FROM rank_totals",
                "0|10000|8000|6000|0 1|16000|2000|0|20 2|10000|8000|6000|0");
    assert_near(ranks.imbalance_ns, 4000);
    assert_near(ranks.ranks.items[0].excess_pct, 60);
    assert_false(ranks.ranks.items[1].is_straggler);
    RUN_GPUPROF(report, "report", path, "--section", "ranks");
    assert_contains(report.out, "Rank 1 is a straggler");
}

static void names_the_rank_that_starts_late(void **state) {
    (void)state;
    CLEANUP(ranks_release) struct ranks ranks = {0};
    db_close(derived(job((int64_t[]){0, 0, 300}, (int64_t[]){500, 500, 500}), NULL, &ranks));
    assert_near(ranks.ranks.items[0].rank, 2);
    assert_true(ranks.ranks.items[0].is_straggler);
    assert_near(ranks.imbalance_pct, 0);
}

static void a_rank_that_is_barely_last_is_no_straggler(void **state) {
    (void)state;
    CLEANUP(ranks_release) struct ranks ranks = {0};
    db_close(derived(job((int64_t[]){0, 0, 0}, (int64_t[]){500, 505, 500}), NULL, &ranks));
    assert_false(ranks.ranks.items[0].is_straggler);
}

static void without_nccl_only_a_real_excess_counts(void **state) {
    (void)state;
    for (int64_t unit_ns = 1000; unit_ns <= 1000000; unit_ns *= 1000) {
        const char *directory = new_directory();
        for (int rank = 0; rank < 2; rank++) {
            struct script script = begin_rank(directory, rank ? "1" : "0");
            script_kernel(&script, 0, COMPUTE, 0, (rank ? 12 : 10) * unit_ns);
            script_end(&script);
        }
        CLEANUP(ranks_release) struct ranks ranks = {0};
        db_close(derived(directory, NULL, &ranks));
        assert_int_equal(ranks.ranks.items[0].is_straggler, unit_ns > 1000);
        assert_true(isnan(ranks.overlap_pct));
    }
}

static void unions_equal_a_count_of_instants(void **state) {
    (void)state;
    enum { LENGTH = 5000 };
    char covered[LENGTH + 50] = {0};
    const char *directory = new_directory();
    struct script script = begin_rank(directory, NULL);
    unsigned seed = 4;
    for (int i = 0; i < 300; i++) {
        int kind = 1 + rand_r(&seed) % 2, start = rand_r(&seed) % LENGTH;
        int end = start + rand_r(&seed) % 50;
        script_kernel(&script, 0, kind, start, end);
        for (int at = start; at < end; at++)
            covered[at] |= kind;
    }
    script_end(&script);
    double counts[4] = {0};
    for (size_t at = 0; at < sizeof covered; at++)
        counts[(int)covered[at]]++;

    CLEANUP(ranks_release) struct ranks ranks = {0};
    db_close(derived(directory, NULL, &ranks));
    const struct rank *rank = ranks.ranks.items;
    assert_near(rank->overlap_ns, counts[COMPUTE | ALL_REDUCE]);
    assert_near(rank->compute_ns, counts[COMPUTE] + rank->overlap_ns);
    assert_near(ranks.exposed_ns, counts[ALL_REDUCE]);
    assert_true(isnan(rank->wait_ns) && isnan(ranks.imbalance_pct));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_the_rank_that_computes_longest),
        cmocka_unit_test(names_the_rank_that_starts_late),
        cmocka_unit_test(a_rank_that_is_barely_last_is_no_straggler),
        cmocka_unit_test(without_nccl_only_a_real_excess_counts),
        cmocka_unit_test(unions_equal_a_count_of_instants),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
