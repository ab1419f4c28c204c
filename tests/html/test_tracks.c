#include "analyzer/track_groups.h"
#include "analyzer/tracks.h"
#include "tests/support/capture.h"

struct loaded {
    struct kernel_set *kernels;
    struct tracks tracks;
    VEC(struct event_type) types; /* One for each event. */
    VEC(struct track_event) events;
};

static void loaded_clear(struct loaded *loaded) {
    tracks_clear(&loaded->tracks);
    kernel_set_destroy(loaded->kernels);
    VEC_FREE(&loaded->types);
    VEC_FREE(&loaded->events);
}

static void keep(void *context, const struct track_event *event) {
    struct loaded *loaded = context;
    *VEC_ADD(&loaded->events) = *event;
    *VEC_ADD(&loaded->types) = *event->type;
}

static void load(sqlite3 *db, struct loaded *loaded) {
    assert_ok(kernel_set_load(db, &loaded->kernels));
    loaded->tracks = (struct tracks){.take = keep, .context = loaded};
    assert_ok(tracks_load(db, loaded->kernels, &(struct timeline){0}, &(struct device_tracks){0},
                          &loaded->tracks));
}

static const struct event_type *type_of(const struct loaded *loaded,
                                        const struct track_event *event) {
    return &loaded->types.items[event - loaded->events.items];
}

static const struct track *track_with(const struct loaded *loaded, int id) {
    const struct track *track = loaded->tracks.types.catalog.tracks;
    while (track->id != id)
        track = track->hh.next;
    return track;
}

static const char *name_of(const struct loaded *loaded, int id) {
    const struct track_label *label = loaded->tracks.types.catalog.labels;
    while (label->id != id)
        label = label->hh.next;
    return label->name;
}

static void group(sqlite3 *db) {
    CLEANUP(track_groups_destroy_at) struct track_groups *groups = NULL;
    assert_ok(track_groups_create(db, &groups));
    assert_ok(track_groups_store(groups));
}

static void a_launch_knows_its_kernel_and_its_call(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, "");
    int64_t shape = TEST_SHAPE(db, .name = "ns::scale(float*)", .site = "main at a.cu:3");
    test_launches(db, shape, 2, 500);
    assert_ok(db_execute(db, "UPDATE launches SET latency_ns = 70, call_ns = 30"));
    CLEANUP(loaded_clear) struct loaded loaded = {0};
    load(db, &loaded);

    assert_int_equal(loaded.events.count, 2);
    const struct track_event *event = &loaded.events.items[1];
    assert_int_equal(loaded.types.items[1].id, loaded.types.items[0].id);
    assert_int_equal(event->duration_ns, 500);
    assert_int_equal(event->call_start_ns, event->start_ns - 70);
    assert_int_equal(event->call_ns, 30);
    const struct event_type *type = type_of(&loaded, event);
    assert_string_equal(name_of(&loaded, type->label), "scale");
    assert_int_equal(type->shape_id, shape);
    assert_int_equal(type->stack_id, shape);
    assert_int_equal(track_with(&loaded, type->track)->key.kind, TRACK_OF_KERNELS);
    assert_int_equal(track_with(&loaded, type->call_track)->key.kind, TRACK_OF_CALLS);
}

static void each_table_has_its_tracks(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(
        NULL,
        "INSERT INTO transfers(stream_id, start_ns, duration_ns, bytes, direction, pageable)"
        " VALUES(1, 10, 5, 64, 'HtoD', 1), (1, 20, 5, 8, NULL, NULL), (1, NULL, NULL, 8, NULL, 0);"
        "INSERT INTO range_paths VALUES(1, NULL, 'step');"
        "INSERT INTO range_spans VALUES(1, 1, 1, 0, 100);"
        "INSERT INTO spans VALUES(1, 'profiler_setup', 1, 1, 0, 9);"
        "INSERT INTO unified_events(event, process_id, device, start_ns, duration_ns, value,"
        " direction, cause) VALUES('cpu_fault', 1, NULL, 30, NULL, 1, NULL, NULL),"
        " ('migration', 1, 0, 31, 4, 4096, 'DtoH', 'fault');");
    CLEANUP(loaded_clear) struct loaded loaded = {0};
    load(db, &loaded);
    static const struct {
        enum track_kind kind;
        const char *name;
        int64_t bytes;
    } expected[] = {
        {TRACK_OF_COPIES, "Host to device (pageable)", 64},
        {TRACK_OF_COPIES, "Memset", 8},
        {TRACK_OF_RANGES, "step"},
        {TRACK_OF_PROFILER, "Profiler set-up"},
        {TRACK_OF_CPU_FAULTS, "CPU fault"},
        {TRACK_OF_MIGRATIONS, "Device to host (fault)", 4096},
    };
    assert_int_equal(loaded.events.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        const struct event_type *type = type_of(&loaded, &loaded.events.items[i]);
        assert_int_equal(track_with(&loaded, type->track)->key.kind, expected[i].kind);
        assert_string_equal(name_of(&loaded, type->label), expected[i].name);
        assert_int_equal(loaded.events.items[i].bytes, expected[i].bytes);
    }
}

static int64_t read_int(sqlite3 *db, const char *sql) {
    int64_t value;
    assert_ok(db_read_int(db, sql, &value));
    return value;
}

/* Ids that lie far apart make a long table of few rows. */
static void grouping_keeps_every_total(void **state) {
    (void)state;
    for (int seed = 1; seed <= 4; seed++) {
        AUTO_CLOSE_DB sqlite3 *db =
            test_capture(NULL, "INSERT INTO streams VALUES(2, 1, 0, 8);"
                               "REPLACE INTO capture VALUES('wall_ns', 400000000)");
        test_launches(db, TEST_SHAPE(db, .name = "k"), 1, 100);
        assert_ok(DB_RUN(db,
                         "WITH RECURSIVE n(i, r) AS (SELECT 1, ? UNION ALL"
                         " SELECT i + 1, r * 48271 % 2147483647 FROM n WHERE i < 20000) "
                         "INSERT INTO launches(id, shape_id, stream_id, origin_id, start_ns,"
                         " duration_ns, latency_ns, call_ns) "
                         "SELECT 100 * i, 1, 1 + r % 2, 1, 20000 * i + r % 30000,"
                         " iif(r % 500, r % 9000, 5000000), 4000, iif(r % 3, r % 700, NULL) FROM n",
                         DB_INT(seed)));
        group(db);
        CLEANUP(loaded_clear) struct loaded loaded = {0};
        load(db, &loaded);

        int64_t kernels = 0, kernel_ns = 0, calls = 0, call_ns = 0, long_ones = 0;
        VEC_FOREACH (event, &loaded.events) {
            bool is_call =
                track_with(&loaded, type_of(&loaded, event)->track)->key.kind == TRACK_OF_CALLS;
            *(is_call ? &calls : &kernels) += event->count;
            *(is_call ? &call_ns : &kernel_ns) += event->busy_ns;
            calls += event->call_ns >= 0;
            call_ns += event->call_ns >= 0 ? event->call_ns : 0;
            long_ones += event->count == 1 && event->duration_ns == 5000000;
        }
        assert_int_equal(kernels, 20001);
        assert_int_equal(kernel_ns, read_int(db, "SELECT sum(duration_ns) FROM launches"));
        assert_int_equal(calls, read_int(db, "SELECT count(call_ns) FROM launches"));
        assert_int_equal(call_ns, read_int(db, "SELECT sum(call_ns) FROM launches"));
        assert_int_equal(long_ones,
                         read_int(db, "SELECT sum(duration_ns = 5000000) FROM launches"));
        assert_true(loaded.events.count < 4000);
        assert_int_equal(loaded.tracks.reduced[TRACK_LAUNCHES].grouped +
                             loaded.tracks.reduced[TRACK_LAUNCHES].detailed,
                         20001);
    }
}

static void more_types_than_are_remembered_stay_right(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(
        NULL, "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 199999) "
              "INSERT INTO unified_events(event, start_ns, stack_id) "
              "SELECT 'cpu_fault', i, 1 + i % 100000 FROM n");
    CLEANUP(loaded_clear) struct loaded loaded = {0};
    load(db, &loaded);
    assert_int_equal(loaded.events.count, 200000);
    VEC_FOREACH (event, &loaded.events)
        assert_int_equal(type_of(&loaded, event)->stack_id, 1 + event->start_ns % 100000);
}

static void a_table_within_the_limit_is_not_grouped(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, "");
    test_launches(db, TEST_SHAPE(db, .name = "k"), 3, 100);
    assert_ok(DB_RUN(db, "UPDATE launches SET id = ? WHERE id = 3", DB_INT(TRACK_ROW_LIMIT)));
    group(db);
    assert_int_equal(read_int(db, "SELECT count(*) FROM track_details"), 0);
    assert_int_equal(read_int(db, "SELECT count(*) FROM track_groups"), 0);
}

static void damaged_rows_stay_within_bounds(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(
        NULL, "INSERT INTO launches VALUES(1, 77, 88, 99, 9e18, 9e18, -9e18, 9e18, NULL, NULL),"
              " (2, NULL, NULL, NULL, -9e18, -5, NULL, 3, NULL, NULL);"
              "INSERT INTO spans VALUES(1, 'nonsense', NULL, NULL, 0, 1);"
              "INSERT INTO track_details VALUES('launches', 1, 2), ('launches', 1, 9e18);"
              "INSERT INTO track_groups VALUES('launches', 'kernels', 5, 9e18, -9e18, 9e18, 1, 1),"
              " ('other', 'kernels', 1, 0, 1, 1, 1, 1)");
    CLEANUP(loaded_clear) struct loaded loaded = {0};
    load(db, &loaded);
    assert_int_equal(loaded.events.count, 4);
    VEC_FOREACH (event, &loaded.events) {
        assert_true(llabs(event->start_ns) <= TRACK_NUMBER_LIMIT);
        assert_in_range(event->duration_ns, 0, TRACK_NUMBER_LIMIT);
        assert_non_null(name_of(&loaded, type_of(&loaded, event)->label));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_launch_knows_its_kernel_and_its_call),
        cmocka_unit_test(each_table_has_its_tracks),
        cmocka_unit_test(grouping_keeps_every_total),
        cmocka_unit_test(more_types_than_are_remembered_stay_right),
        cmocka_unit_test(a_table_within_the_limit_is_not_grouped),
        cmocka_unit_test(damaged_rows_stay_within_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
