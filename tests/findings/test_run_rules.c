/* Each flaw is played with and without its fix, and the estimate is held against the difference. */
#include "tests/findings/script.h"

enum { ROUNDS = 100 };

static void pageable_copies(struct script *run, bool fixed) {
    for (int round = 0; round < ROUNDS; round++)
        script_copy(run, "flaw", DIRECTION_HTOD, !fixed, 50 * MIB, fixed ? MS : 5 * MS);
}

static void small_copies(struct script *run, bool fixed) {
    for (int round = 0; round < (fixed ? 1 : ROUNDS); round++)
        script_copy(run, "flaw", DIRECTION_HTOD, true, fixed ? 64 * ROUNDS : 64, US);
}

static void needless_sync(struct script *run, bool fixed) {
    for (int round = 0; round < ROUNDS; round++) {
        script_launch(run, "launch", 20 * US);
        if (!fixed)
            script_sync(run, "flaw");
    }
}

static void gpu_idle(struct script *run, bool fixed) {
    for (int round = 0; round < ROUNDS; round++) {
        script_launch(run, "flaw", 2 * MS);
        run->host_ns += fixed ? MS : 0;
        script_sync(run, "wait");
        run->host_ns += fixed ? 0 : MS;
    }
}

static void tiny_kernels(struct script *run, bool fixed) {
    for (int round = 0; round < ROUNDS; round++) {
        script_launch(run, "flaw", 2 * US);
        run->host_ns += fixed ? -CALL_NS : 10 * US;
    }
}

static void allocation_in_loop(struct script *run, bool fixed) {
    for (int round = 0; round < (fixed ? 1 : ROUNDS); round++) {
        int64_t origin = script_call(run, "flaw", "cudaMalloc", API_ALLOC, 100 * US);
        int64_t alloc_ns = run->host_ns;
        for (int launch = 0; launch < (fixed ? ROUNDS : 1); launch++)
            script_launch(run, "launch", MS);
        int64_t free_origin =
            script_call(run, "free", "cudaFree", API_FREE, run->gpu_ns - run->host_ns + 80 * US);
        assert_ok(DB_RUN(
            run->db, "INSERT INTO memory_blocks VALUES (NULL, 'device', 1, 0, 1, 512, ?, ?, ?, ?)",
            DB_INT(alloc_ns), DB_INT(run->host_ns), DB_INT(origin), DB_INT(free_origin)));
    }
}

/* The fix lets each upload start while the kernel before it runs. */
static void copies_could_overlap(struct script *run, bool fixed) {
    for (int round = 0; round < ROUNDS; round++) {
        run->gpu_ns -= fixed && round ? MS : 0;
        script_copy(run, "flaw", DIRECTION_HTOD, false, 50 * MIB, MS);
        script_launch(run, "launch", MS);
    }
}

struct pair {
    const char *rule;
    void (*play)(struct script *run, bool fixed);
};

static void the_flaw_is_found_and_priced(void **state) {
    const struct pair *pair = *state;
    SCRIPT(flawed);
    SCRIPT(fixed);
    pair->play(&flawed, false);
    pair->play(&fixed, true);
    script_finish(&flawed);
    script_finish(&fixed);
    assert_null(find_finding(&fixed.findings, pair->rule));
    assert_int_equal(flawed.findings.list.count, 1);
    const struct finding *finding = flawed.findings.list.items;
    assert_string_equal(finding->rule, pair->rule);
    assert_string_equal(finding->site, "flaw");
    int64_t saved_ns = flawed.gpu_ns - fixed.gpu_ns;
    assert_in_range(finding->saving_ns, saved_ns * 0.75, saved_ns * 1.25);
    assert_true(finding->saving_ns <= finding->stake_ns);
}

static void a_wait_for_results_is_not_needless(void **state) {
    (void)state;
    SCRIPT(run);
    for (int round = 0; round < ROUNDS; round++) {
        script_copy(&run, "read", DIRECTION_DTOH, false, MIB, 20 * US);
        script_launch(&run, "launch", 20 * US);
        script_sync(&run, "wait");
    }
    script_finish(&run);
    assert_null(find_finding(&run.findings, "needless_sync"));
}

static void a_wait_before_a_copy_back_is_not_needless(void **state) {
    (void)state;
    SCRIPT(run);
    for (int round = 0; round < ROUNDS; round++) {
        script_launch(&run, "launch", 20 * US);
        script_sync(&run, "wait");
        script_copy(&run, "read", DIRECTION_DTOH, true, MIB, 20 * US);
    }
    script_finish(&run);
    assert_null(find_finding(&run.findings, "needless_sync"));
}

static void an_idle_gpu_beside_a_busy_one_costs_nothing(void **state) {
    (void)state;
    SCRIPT(run);
    gpu_idle(&run, false);
    assert_ok(DB_RUN(run.db,
                     "INSERT INTO launches(stream_id, start_ns, duration_ns) VALUES (2, 0, ?)",
                     DB_INT(run.host_ns)));
    assert_ok(db_execute(
        run.db, "INSERT INTO devices(id) VALUES (1); INSERT INTO streams VALUES (2, 1, 1, 7)"));
    script_finish(&run);
    assert_null(find_finding(&run.findings, "gpu_idle"));
}

static void a_slow_first_round_is_not_a_loop(void **state) {
    (void)state;
    SCRIPT(run);
    for (int round = 0; round < ROUNDS; round++) {
        script_launch(&run, "launch", 10 * MS);
        run.host_ns = run.gpu_ns + (round ? 100 * US : 2000 * MS);
    }
    script_finish(&run);
    assert_int_equal(run.findings.list.count, 0);
}

static void churn_is_found_without_any_gpu_work(void **state) {
    (void)state;
    SCRIPT(run);
    allocation_in_loop(&run, false);
    assert_ok(db_execute(run.db, "DELETE FROM launches; DELETE FROM streams"));
    script_finish(&run);
    assert_non_null(find_finding(&run.findings, "allocation_in_loop"));
}

static void lost_times_do_not_raise_the_rates_of_copies(void **state) {
    (void)state;
    SCRIPT(run);
    pageable_copies(&run, false);
    pageable_copies(&run, true);
    assert_ok(db_execute(run.db, "UPDATE transfers SET start_ns = NULL, duration_ns = NULL,"
                                 " latency_ns = NULL WHERE id % 2"));
    script_finish(&run);
    const struct finding *finding = find_finding(&run.findings, "pageable_copies");
    assert_non_null(finding);
    assert_contains(finding->evidence, "at 10.5 GB/s");
    assert_contains(finding->evidence, "about 52.4 GB/s");
}

#define PAIR(rule)                                                             \
    {                                                                          \
#rule, the_flaw_is_found_and_priced, .initial_state = &(struct pair) { \
#rule, rule                                                        \
        }                                                                      \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        PAIR(pageable_copies),
        PAIR(small_copies),
        PAIR(copies_could_overlap),
        PAIR(needless_sync),
        PAIR(tiny_kernels),
        PAIR(gpu_idle),
        PAIR(allocation_in_loop),
        cmocka_unit_test(a_wait_for_results_is_not_needless),
        cmocka_unit_test(a_wait_before_a_copy_back_is_not_needless),
        cmocka_unit_test(an_idle_gpu_beside_a_busy_one_costs_nothing),
        cmocka_unit_test(a_slow_first_round_is_not_a_loop),
        cmocka_unit_test(lost_times_do_not_raise_the_rates_of_copies),
        cmocka_unit_test(churn_is_found_without_any_gpu_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
