/* transformer.sqlite holds 2.5 s of tests/gpu/programs/torch_transformer.py on an H200: its
 * launches, and samples of 301 us, which are summed in threes to match the sampler's interval. Its
 * table `truth` holds each launch of two later steps of the same process, summed from samples of 2
 * us, which resolve single kernels. */
#include "tests/sampling/world.h"

static const char LOAD_SQL[] =
    "ATTACH '" SOURCE_DIR "/tests/sampling/transformer.sqlite' AS recorded;"
    "UPDATE devices SET memory_clock_khz = 3201000, memory_bus_bits = 6016;"
    "INSERT INTO functions VALUES (1, 'k', 'k');"
    "INSERT INTO shapes(id, function_id, device) SELECT DISTINCT shape_id, 1, 0 FROM "
    "recorded.launches;"
    "INSERT INTO launches(shape_id, start_ns, duration_ns) SELECT * FROM recorded.launches;"
    "INSERT INTO transfers(stream_id, start_ns, duration_ns, bytes) SELECT 1, * FROM "
    "recorded.transfers;"
    "INSERT INTO device_samples(device, metric_set, start_ns, duration_ns, sm_active_ns, warps_ns,"
    " dram_read_bytes, dram_write_bytes, tensor_ns, sm_cycles)"
    " SELECT 0, 0, min(start_ns), sum(duration_ns), sum(sm_active_ns), sum(warps_ns),"
    "  sum(dram_read_bytes), sum(dram_write_bytes), sum(tensor_ns), sum(sm_cycles)"
    " FROM recorded.samples GROUP BY rowid / 3"
    " HAVING max(start_ns + duration_ns) - min(start_ns) = sum(duration_ns)";

static const enum metric metrics[] = {METRIC_DRAM_READ_BYTES, METRIC_DRAM_WRITE_BYTES,
                                      METRIC_DRAM_BYTES, METRIC_ACHIEVED_OCCUPANCY,
                                      METRIC_TENSOR_ACTIVE};

/* A true launch goes to the measurement of its shape whose duration is nearest, if that is near. */
static const char TRUTH_SQL[] =
    "SELECT avg(dram_read_bytes), avg(dram_write_bytes), avg(dram_read_bytes + dram_write_bytes),"
    " 100 * total(warps_ns) / total(sm_active_ns), 100 * total(tensor_ns) / total(duration_ns),"
    " total(duration_ns) / (SELECT total(duration_ns) FROM truth)"
    " FROM truth t WHERE shape_id = ?1 AND abs(duration_ns - ?2) < 0.18 * (?2 + 3000)"
    " AND NOT EXISTS (SELECT 1 FROM measurements m WHERE m.shape_id = ?1"
    "  AND abs(m.duration_ns - t.duration_ns) < abs(?2 - t.duration_ns))";

static void a_pytorch_loop_is_within_its_errors(void **state) {
    (void)state;
    sqlite3 *db = test_capture(NULL, LOAD_SQL);
    CLEANUP(kernel_set_destroy_at) struct kernel_set *set = totalled_and_derived(db);
    double shown[COUNT_OF(metrics)] = {0}, close[COUNT_OF(metrics)] = {0};
    int values = 0, outside = 0;
    VEC_FOREACH (item, &set->measurements) {
        const struct measurement *measurement = *item;
        QUERY(truths, db, TRUTH_SQL, DB_INT(measurement->shape->id),
              DB_REAL(measurement->duration_ns));
        assert_true(query_next(&truths));
        double share = query_real(&truths, COUNT_OF(metrics));
        for (size_t i = 0; share > 0 && i < COUNT_OF(metrics); i++) {
            struct quantity found = measurement->metrics[metrics[i]];
            double truth = query_real(&truths, (int)i), off = fabs(found.value - truth);
            if (!quantity_known(found))
                continue;
            values++;
            shown[i] += share;
            close[i] += off <= 0.1 * truth ? share : 0;
            outside += off > found.error;
            if (off > found.error)
                print_message("%s of shape %d, %g ns: %g ± %g, truly %g\n",
                              metric_table[metrics[i]].name, (int)measurement->shape->id,
                              measurement->duration_ns, found.value, found.error, truth);
        }
    }
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        print_message("%s: shown for %.0f%% of kernel time, within 10%% for %.0f%%\n",
                      metric_table[metrics[i]].name, 100 * shown[i], 100 * close[i]);
        assert_true(shown[i] > 0.5);
    }
    print_message("%d of %d values lie outside their errors\n", outside, values);
    assert_int_equal(outside, 0);
    assert_true(close[2] > 0.5 && close[3] > 0.5);
    sqlite3_close(db);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_pytorch_loop_is_within_its_errors)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
