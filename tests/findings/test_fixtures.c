/* On each real capture, the stored results are held against plain SQL over the public views. */
#include <glob.h>

#include "analyzer/memory.h"
#include "analyzer/timeline.h"
#include "analyzer/unified.h"
#include "tests/findings/script.h"

static const char select_busy[] =
    "WITH work AS ("
    "  SELECT start_ns, start_ns + duration_ns AS end_ns FROM kernels"
    "  UNION ALL SELECT start_ns, start_ns + duration_ns FROM memcpys"
    "  UNION ALL SELECT start_ns, start_ns + duration_ns FROM memsets)"
    " SELECT total(max(end_ns - max(start_ns, coalesce(until_ns, 0)), 0)) FROM ("
    "  SELECT *, max(end_ns) OVER (ORDER BY start_ns ROWS BETWEEN UNBOUNDED PRECEDING AND 1 "
    "PRECEDING)"
    "   AS until_ns FROM work)";

static const char select_peak[] =
    "SELECT max((SELECT sum(bytes) FROM allocations b WHERE b.device = a.device"
    "  AND b.alloc_ns <= a.alloc_ns AND coalesce(b.free_ns > a.alloc_ns, 1))) FROM allocations a";

static void check_capture(const char *path) {
    /* Merging derives it again, by today's code. */
    const char *copy = scratch_path("copy.db");
    unlink(copy);
    RUN_GPUPROF(merged, "merge", "--no-html", "-o", copy, path);
    if (merged.status)
        fail_msg("%s: %s", path, merged.err);
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    assert_ok(db_open_writable(copy, &db));

    struct time_split split;
    assert_ok(time_split_load(db, &split));
    assert_int_equal(split.busy_ns, read_number(db, select_busy));
    assert_int_equal(split.wall_ns,
                     read_number(db, "SELECT value FROM capture WHERE key = 'wall_ns'"));

    struct memory_totals memory;
    assert_ok(memory_totals_load(db, &memory));
    if (read_number(db, "SELECT count(*) FROM processes") == 1)
        assert_int_equal(memory.peak_bytes, read_number(db, select_peak));

    struct unified_totals unified;
    assert_ok(unified_totals_load(db, &unified));
    const struct unified_traffic *traffic = &unified.traffic;
    int64_t faults = read_number(db, "SELECT sum(count) FROM page_faults");
    assert_int_equal(traffic->cpu_faults + traffic->gpu_faults, faults);
    if (unified.allocations)
        assert_true(traffic->faults_with_allocation >= 0.99 * faults);
    assert_true(traffic->gpu_faults_with_kernel >= 0.99 * traffic->gpu_faults);
    assert_int_equal(traffic->gpu_faults_with_kernel,
                     read_number(db, "SELECT sum(count) FROM page_faults WHERE kernel_id"));

    assert_int_equal(
        read_number(db,
                    "SELECT count(*) FROM findings WHERE saving_ns > stake_ns OR message IS NULL"),
        0);
    assert_in_range(read_number(db, "SELECT max(stake_ns) FROM findings"), 0, split.wall_ns);
}

static void results_agree_with_the_views(void **state) {
    (void)state;
    CLEANUP(globfree) glob_t paths = {0};
    assert_int_equal(glob(SOURCE_DIR "/tests/fixtures/*.db", 0, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        check_capture(paths.gl_pathv[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(results_agree_with_the_views)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
