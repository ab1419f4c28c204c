#include "analyzer/amount.h"
#include "analyzer/sweep/events.h"
#include "analyzer/timeline.h"
#include "tests/findings/script.h"

enum { WALL = 60000, DEVICES = 3, ROWS = 2500 };
enum { KERNEL = 1, COPY = 2, PROFILER = 4 };

/* What is under way in each nanosecond, on each device and then on any. */
typedef unsigned char painting[DEVICES + 1][WALL];

static void paint(painting marks, int device, int64_t start, int64_t duration, int mark) {
    for (int64_t ns = start; ns < start + duration; ns++) {
        marks[device][ns] |= mark;
        marks[DEVICES][ns] |= mark;
    }
}

/* One process for each device. With a `disorder` of WALL the rows are in no order at all. */
static sqlite3 *random_capture(unsigned seed, int64_t disorder, painting marks) {
    sqlite3 *db = test_capture(NULL, "UPDATE capture SET value = 60000 WHERE key = 'wall_ns';"
                                     "INSERT INTO devices(id) VALUES (1), (2);"
                                     "INSERT INTO processes(id) VALUES (2), (3);"
                                     "INSERT INTO streams VALUES (2, 2, 1, 7), (3, 3, 2, 7);"
                                     "INSERT INTO origins VALUES (1, 1, 's', 'sync', NULL, NULL)");
    for (int i = 0; i < 2 * ROWS; i++) {
        int64_t start = 500 + (i * 11 + random_below(&seed, disorder)) % (WALL - 1000);
        int64_t duration = 1 + random_below(&seed, 20), latency = random_below(&seed, 400);
        int device = (int)random_below(&seed, DEVICES), choice = (int)random_below(&seed, 10);
        const char *sql =
            choice < 6
                ? "INSERT INTO launches(stream_id, start_ns, duration_ns, latency_ns, call_ns)"
                  " VALUES (?, ?, ?, ?, 5)"
            : choice < 8 ? "INSERT INTO transfers(stream_id, start_ns, duration_ns, latency_ns)"
                           " VALUES (?, ?, ?, ?)"
            : choice < 9 ? "INSERT INTO spans(kind, process_id, start_ns, duration_ns, thread_id)"
                           " VALUES ('profiler_flush', ?, ?, ?, ?)"
                         : "INSERT INTO calls(origin_id, start_ns, duration_ns, result)"
                           " VALUES (?, ?, ?, ?)";
        assert_ok(
            DB_RUN(db, sql, DB_INT(device + 1), DB_INT(start), DB_INT(duration), DB_INT(latency)));
        paint(marks, device, start, duration,
              choice < 6   ? KERNEL
              : choice < 8 ? COPY
              : choice < 9 ? PROFILER
                           : 0);
    }
    return db;
}

static void assert_split(const struct time_split *split, const unsigned char *marks) {
    int64_t work_ns[4] = {0}, profiler_ns = 0, causes_ns = 0;
    for (int ns = 0; ns < WALL; ns++) {
        work_ns[marks[ns] & (KERNEL | COPY)]++;
        profiler_ns += marks[ns] == PROFILER;
    }
    for (int cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        causes_ns += split->idle_ns[cause];
    assert_int_equal(split->wall_ns, WALL);
    assert_int_equal(split->part_ns[TIME_KERNELS], work_ns[KERNEL]);
    assert_int_equal(split->part_ns[TIME_COPIES], work_ns[COPY]);
    assert_int_equal(split->part_ns[TIME_OVERLAP], work_ns[KERNEL | COPY]);
    assert_int_equal(split->busy_ns, WALL - work_ns[0]);
    assert_in_range(split->part_ns[TIME_PROFILER], profiler_ns, work_ns[0]);
    assert_int_equal(split->part_ns[TIME_IDLE], causes_ns);
}

static void splits_agree_with_brute_force(void **state) {
    (void)state;
    const int64_t disorders[] = {1, 100, 5000, WALL};
    for (unsigned seed = 0; seed < 8; seed++) {
        AUTO_FREE painting *marks = NEW(painting, 1);
        AUTO_CLOSE_DB sqlite3 *db = random_capture(seed, disorders[seed % 4], *marks);
        assert_ok(derive_all(db));
        CLEANUP(timeline_clear) struct timeline timeline = {0};
        assert_ok(timeline_load(db, &timeline));
        assert_split(&timeline.whole, (*marks)[DEVICES]);
        assert_int_equal(timeline.devices.count, DEVICES);
        VEC_FOREACH (split, &timeline.devices)
            assert_split(split, (*marks)[split->device]);
    }
}

static void every_event_comes_once_and_in_order(void **state) {
    (void)state;
    AUTO_FREE painting *marks = NEW(painting, 1);
    AUTO_CLOSE_DB sqlite3 *db = random_capture(1, WALL, *marks);
    CLEANUP(events_destroy_at)
    struct events *events = events_create(db, (struct event_choice){EVERY_SOURCE});
    int64_t latest_ns = 0, starts = 0, calls = 0;
    for (struct event event; events_next(events, &event);) {
        int64_t ns = event.is_call ? event.row->work.call_start_ns : event.row->start_ns;
        assert_true(ns >= latest_ns);
        latest_ns = ns;
        *(event.is_call ? &calls : &starts) += 1;
    }
    assert_ok(events_finish(events));
    assert_int_equal(starts, 2 * ROWS);
    assert_int_equal(calls, read_number(db, "SELECT count(*) FROM launches"));
}

static void each_gap_has_its_cause_and_call(void **state) {
    (void)state;
    SCRIPT(run);
    script_launch(&run, "first", US);
    run.host_ns += 20 * US;
    script_launch(&run, "slow to issue", 100 * US);
    script_sync(&run, "wait");
    script_launch(&run, "after the wait", US);
    script_call(&run, "allocate", "cudaMalloc", API_ALLOC, 200 * US);
    script_launch(&run, "after allocating", US);
    script_call(&run, "load", "cuModuleLoad", API_MODULE, 300 * US);
    script_launch(&run, "after loading", US);
    run.host_ns += 400 * US;
    script_launch(&run, "after thinking", US);
    script_finish(&run);

    const struct {
        enum idle_cause cause;
        const char *site;
        int64_t idle_ns;
    } expected[] = {{IDLE_HOST, "after thinking", 402 * US},
                    {IDLE_MODULE, "load", 302 * US},
                    {IDLE_ALLOC, "allocate", 202 * US},
                    {IDLE_LAUNCH, "slow to issue", 22 * US},
                    {IDLE_SYNC, "wait", 8 * US}};
    CLEANUP(timeline_clear) struct timeline timeline = {0};
    assert_ok(timeline_load(run.db, &timeline));
    assert_int_equal(timeline.gaps.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_int_equal(timeline.gaps.items[i].cause, expected[i].cause);
        assert_string_equal(timeline.gaps.items[i].site, expected[i].site);
        assert_int_equal(timeline.whole.idle_ns[expected[i].cause], expected[i].idle_ns);
    }
    assert_int_equal(timeline.whole.part_ns[TIME_STARTUP], MS + LATENCY_NS);
    assert_int_equal(timeline.whole.part_ns[TIME_SHUTDOWN], MS);
}

/* The host's work hides behind each kernel, until the profiler makes it wait for the kernel. */
static void counting_is_never_blamed_on_the_program(void **state) {
    (void)state;
    SCRIPT(run);
    for (int round = 0; round < 50; round++) {
        script_counted_launch(&run, "launch", 2 * MS, 30 * MS);
        run.host_ns += MS;
    }
    script_finish(&run);
    struct time_split split;
    assert_ok(time_split_load(run.db, &split));
    assert_int_equal(split.part_ns[TIME_IDLE], 0);
    assert_int_equal(split.busy_ns, 100 * MS);
    assert_int_equal(run.findings.list.count, 0);
}

static void host_work_after_a_wait_is_the_programs_even_when_counted(void **state) {
    (void)state;
    SCRIPT(run);
    for (int round = 0; round < 50; round++) {
        script_counted_launch(&run, "launch", 2 * MS, 30 * MS);
        script_sync(&run, "wait");
        run.host_ns += MS;
    }
    script_finish(&run);
    struct time_split split;
    assert_ok(time_split_load(run.db, &split));
    assert_int_equal(split.idle_ns[IDLE_HOST], 49 * (MS + CALL_NS));
}

static void a_capture_without_work_is_all_start_up(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, "DELETE FROM streams");
    assert_ok(derive_all(db));
    struct time_split split;
    assert_ok(time_split_load(db, &split));
    assert_int_equal(split.part_ns[TIME_STARTUP], 1000 * MS);
    assert_int_equal(split.wall_ns, 1000 * MS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_agree_with_brute_force),
        cmocka_unit_test(every_event_comes_once_and_in_order),
        cmocka_unit_test(each_gap_has_its_cause_and_call),
        cmocka_unit_test(counting_is_never_blamed_on_the_program),
        cmocka_unit_test(host_work_after_a_wait_is_the_programs_even_when_counted),
        cmocka_unit_test(a_capture_without_work_is_all_start_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
