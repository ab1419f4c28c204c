#include "analyzer/device_tracks.h"
#include "collector/programs/sampler/device_spool.h"
#include "collector/programs/sampler/recorder.h"
#include "common/clock.h"
#include "tests/support/capture.h"

enum { INTERVAL_NS = 250000, BUSY = 400000, IDLE = 40000, LOST = 10, READ_BYTES = 1 << 28 };

static void add_samples(struct recorder *recorder, int64_t *now_ns, int count, bool is_busy) {
    for (; count; count--, *now_ns += INTERVAL_NS) {
        struct record_sample sample = {.start_ns = *now_ns, .end_ns = *now_ns + INTERVAL_NS};
        sample.amounts[CHANNEL_SM_ACTIVE] = is_busy ? INTERVAL_NS : 0;
        sample.amounts[CHANNEL_DRAM_READ] = is_busy ? READ_BYTES : 0;
        sample.amounts[CHANNEL_FP64] = NAN;
        recorder_add(recorder, &sample);
    }
}

/* The device is named last, as it can be in a real run. */
static void record_long_run(struct spool_writer *writer) {
    const uint8_t uuid[16] = {1};
    int64_t now_ns = clock_now_ns();
    struct recorder recorder = {writer, now_ns};
    device_spool_begin(writer, uuid);
    add_samples(&recorder, &now_ns, IDLE, false);
    now_ns += LOST * INTERVAL_NS;
    add_samples(&recorder, &now_ns, BUSY, true);
    recorder_interrupt(&recorder, GAP_SWITCHING);
    spool_writer_put(writer, RECORD_DEVICE, &(struct record_device){.uuid = {1}},
                     offsetof(struct record_device, text), "GPU", 4);
}

static double value_of(sqlite3 *db, const char *sql) {
    double value;
    assert_ok(db_read_real(db, sql, &value));
    return value;
}

static void a_long_run_shrinks_and_keeps_its_totals(void **state) {
    (void)state;
    sqlite3 *db = test_capture_of_records(NULL, record_long_run);
    assert_near(value_of(db, "SELECT total(dram_read_bytes) FROM device_samples WHERE device = 0"),
                (double)BUSY * READ_BYTES);
    assert_near(value_of(db, "SELECT total(duration_ns) FROM device_samples"),
                (double)(BUSY + IDLE) * INTERVAL_NS);
    assert_near(value_of(db, "SELECT duration_ns FROM sample_gaps WHERE cause LIKE '%behind'"),
                LOST * INTERVAL_NS);
    assert_true(value_of(db, "SELECT count(*) FROM device_samples") < 0.42 * BUSY);
    assert_true(value_of(db, "SELECT count(metric_set) FROM device_samples WHERE id > 150000") >
                10000);

    CLEANUP(device_tracks_clear) struct device_tracks tracks = {0};
    assert_ok(device_tracks_load(db, 500, &tracks));
    VEC_FOREACH (track, &tracks.tracks) {
        assert_in_range(track->points.count, 450, 560);
        assert_string_not_equal(track->key, "fp64_pipe_pct");
    }
    assert_near(tracks.tracks.items[0].mean, 100.0 * BUSY / (BUSY + IDLE));
    assert_near(tracks.tracks.items[0].highest, 100);
    sqlite3_close(db);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_long_run_shrinks_and_keeps_its_totals)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
