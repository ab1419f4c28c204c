/* Kernels of 100 µs whose counters are made to show one flaw each. */
#include <jansson.h>

#include "tests/findings/script.h"

#define DURATION_NS (100 * US)
#define LAUNCHES 10
#define TOTAL_NS (LAUNCHES * DURATION_NS)
/* What each unit can do in that time. */
#define SM_CYCLES (132 * TEST_SM_CLOCK_HZ * 1e-4)
#define DRAM_BYTES (TEST_DRAM_BYTES_PER_S * 1e-4)
#define FP32_FMAS (TEST_FP32_FLOPS_PER_S / 2 * 1e-4)

struct flawed_kernel {
    const char *name;
    const char *rule; /* NULL if it must raise nothing. */
    double saved_share;
    struct test_shape shape;
    struct test_counter counters[COUNTER_COUNT];
    int64_t duration_ns; /* If not the usual. */
};

#define STRIDED(sectors, used_share)                                             \
    {COUNTER_DRAM_READ, 0.9 * DRAM_BYTES}, {COUNTER_L2_BYTES, 0.9 * DRAM_BYTES}, \
        {COUNTER_LOAD_SECTORS, 0.9 * DRAM_BYTES / 32},                           \
        {COUNTER_LOAD_REQUESTS, 0.9 * DRAM_BYTES / 32 / (sectors)}, {            \
        COUNTER_LOAD_BYTES, 0.9 * DRAM_BYTES *(used_share)                       \
    }

#define PRODUCT(roof_share)                                                            \
    {COUNTER_FP32_FMA, (roof_share)*FP32_FMAS}, {COUNTER_DRAM_READ, DRAM_BYTES / 100}, \
        {COUNTER_SHARED_WAVEFRONTS, SM_CYCLES / 2}, {                                  \
        COUNTER_THREAD_INSTRUCTIONS, 1.5 * (roof_share)*FP32_FMAS                      \
    }

// clang-format off
static const struct flawed_kernel kernels[] = {
    {"a strided load", "uncoalesced_access", 0.875, {}, {STRIDED(32, 0.125)}},
    {"a dense float4 copy", NULL, 0, {}, {STRIDED(16, 1)}},
    {"a library's gather", NULL, 0, {"void at::native::gather()"}, {STRIDED(32, 0.125)}},
    {"conflicts", "bank_conflicts", 0.75, {},
     {{COUNTER_SHARED_WAVEFRONTS, SM_CYCLES}, {COUNTER_BANK_CONFLICTS, 0.75 * SM_CYCLES}}},
    {"conflicts that hide behind DRAM", NULL, 0, {},
     {{COUNTER_SHARED_WAVEFRONTS, SM_CYCLES / 2}, {COUNTER_BANK_CONFLICTS, 0.4 * SM_CYCLES},
      STRIDED(4, 1)}},
    {"half a warp", "divergence", 0.5, {},
     {{COUNTER_INSTRUCTIONS, 4 * SM_CYCLES}, {COUNTER_ISSUED, 4 * SM_CYCLES},
      {COUNTER_THREAD_INSTRUCTIONS, 64 * SM_CYCLES}}},
    {"spills", "register_spills", 0.6, {},
     {{COUNTER_LOCAL_LOADS, 4 * SM_CYCLES}, {COUNTER_L1_HITS, 4 * SM_CYCLES},
      {COUNTER_FP32_FMA, 0.4 * FP32_FMAS}}},
    {"few warps", "low_occupancy", 0.75, {.registers = 255},
     {{COUNTER_DRAM_READ, 0.2 * DRAM_BYTES}}},
    {"few warps that saturate DRAM", NULL, 0, {.registers = 255}, {STRIDED(16, 1)}},
    {"a quarter of the SMs", "small_grid", 0.75, {.blocks = 33}},
    {"one block too many", "long_tail", 0.5, {.blocks = 133, .threads = 1024, .registers = 64}},
    {"full SMs that idle", "stalled_warps", 0.75, {},
     {{COUNTER_OCCUPANCY, 90}, {COUNTER_DRAM_READ, 0.02 * DRAM_BYTES}}},
    {"full SMs that work", NULL, 0, {}, {{COUNTER_OCCUPANCY, 90}, {COUNTER_DRAM_READ, 0.3 * DRAM_BYTES}}},
    {"doubles", "fp64", 0.5, {}, {{COUNTER_FP64_FMA, FP32_FMAS / 2}}},
    {"a plain product", "no_tensor_cores", 0.8, {}, {PRODUCT(0.4)}},
    {"a library's small product", "no_tensor_cores", 0.8, {"sm80_xmma_gemm"}, {PRODUCT(0.4)}},
    {"a library's large product", NULL, 0, {"sm80_xmma_gemm"}, {PRODUCT(0.8)}},
    {"multiply-adds in registers", NULL, 0, {},
     {{COUNTER_FP32_FMA, FP32_FMAS}, {COUNTER_DRAM_READ, 1e6}}},
};
// clang-format on

/* Counters that are not given are zero. */
static sqlite3 *capture_of(const struct flawed_kernel *kernel) {
    sqlite3 *db = test_capture(NULL, NULL);
    struct test_shape shape = kernel->shape;
    shape.name = shape.name ?: "kernel(float*)";
    shape.site = "main at app.cu:9";
    shape.blocks = shape.blocks ?: 132 * 64;
    int64_t id = test_shape(db, shape);
    int64_t duration_ns = kernel->duration_ns ?: DURATION_NS;
    test_launches(db, id, LAUNCHES, duration_ns);
    assert_ok(db_execute(db, "UPDATE launches SET latency_ns = start_ns"));
    size_t count = 0;
    while (count < COUNT_OF(kernel->counters) && kernel->counters[count].value)
        count++;
    int64_t measurement = test_measurement(db, id, duration_ns, kernel->counters, count);
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (counter_table[counter].metric && counter != COUNTER_OCCUPANCY &&
            !strstr(counter_table[counter].key, "_peak"))
            assert_ok(DB_RUN(db,
                             "INSERT OR IGNORE INTO counter_values VALUES (?, ?, 0, NULL, NULL)",
                             DB_INT(measurement), DB_TEXT(counter_table[counter].key)));
    return db;
}

#define FINDINGS(name, db)                              \
    CLEANUP(findings_clear) struct findings name = {0}; \
    derive_findings(db, &(name))

static void the_kernel_raises_its_rule_alone(void **state) {
    const struct flawed_kernel *kernel = *state;
#ifndef GPUPROF_HAVE_CUDA
    if (kernel->shape.blocks || kernel->shape.registers)
        skip(); /* Occupancy is worked out by CUDA's header. */
#endif
    AUTO_CLOSE_DB sqlite3 *db = capture_of(kernel);
    FINDINGS(findings, db);
    assert_int_equal(findings.list.count, kernel->rule != NULL);
    VEC_FOREACH (finding, &findings.list) {
        assert_string_equal(finding->rule, kernel->rule);
        assert_string_equal(finding->site, "main at app.cu:9");
        assert_int_equal(finding->stake_ns, TOTAL_NS);
        assert_in_range(finding->saving_ns, 0.99 * kernel->saved_share * TOTAL_NS,
                        1.01 * kernel->saved_share * TOTAL_NS);
    }
}

static struct flawed_kernel recorded_kernel(json_t *recorded) {
    struct flawed_kernel kernel = {0};
    struct test_shape *shape = &kernel.shape;
    json_t *counters;
    assert_int_equal(json_unpack(recorded, "{s?s, s:s, s:I, s:I, s:I, s:I, s:o}", "rule",
                                 &kernel.rule, "name", &shape->name, "blocks", &shape->blocks,
                                 "threads", &shape->threads, "registers", &shape->registers,
                                 "shared_bytes", &shape->shared_bytes, "counters", &counters),
                     0);
    struct test_counter *next = kernel.counters;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        double value = json_number_value(json_object_get(counters, counter_table[counter].key));
        if (value)
            *next++ = (struct test_counter){counter, value};
    }
    kernel.duration_ns =
        json_integer_value(json_object_get(counters, counter_table[COUNTER_DURATION].key));
    return kernel;
}

/* The samples' kernels, a cuBLAS product and a dense copy, with the counters that an H200 gave. */
static void recorded_kernels_are_priced_within_a_factor_of_two(void **state) {
    (void)state;
#ifndef GPUPROF_HAVE_CUDA
    skip();
#endif
    json_auto_t *all = json_load_file(SOURCE_DIR "/tests/findings/h200_kernels.json", 0, NULL);
    assert_non_null(all);
    const char *name;
    json_t *recorded;
    json_object_foreach(all, name, recorded) {
        struct flawed_kernel kernel = recorded_kernel(recorded);
        AUTO_CLOSE_DB sqlite3 *db = capture_of(&kernel);
        FINDINGS(findings, db);
        const struct finding *first = findings.list.items;
        if (strcmp(first ? first->rule : "", kernel.rule ?: "") != 0)
            fail_msg("%s raises %s", name, first ? first->rule : "nothing");
        if (!first)
            continue;
        json_t *fixed =
            json_object_get(all, json_string_value(json_object_get(recorded, "fixed_by")));
        int64_t saved_ns = LAUNCHES * (kernel.duration_ns - recorded_kernel(fixed).duration_ns);
        assert_in_range(first->saving_ns, saved_ns / 2, saved_ns * 2);
    }
}

static const char strided_line[] =
    "INSERT INTO instruction_metrics VALUES (1, 16, '/src/app.cu', 4, 'sectors', 3200),"
    " (1, 16, '/src/app.cu', 4, 'ideal_sectors', 400), (1, 32, '/src/app.cu', 5, 'sectors', 400),"
    " (1, 32, '/src/app.cu', 5, 'ideal_sectors', 400)";

static void a_finding_moves_to_the_kernels_line_once_that_is_known(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = capture_of(kernels);
    FINDINGS(before, db);
    assert_string_equal(before.list.items[0].command,
                        "gpuprof run --source memory --kernel kernel -- ./app");
    assert_ok(db_execute(db, strided_line));
    FINDINGS(after, db);
    assert_int_equal(after.list.count, 1);
    assert_string_equal(after.list.items[0].site, "kernel at app.cu:4");
    assert_null(after.list.items[0].command);
    assert_int_equal(after.list.items[0].saving_ns, before.list.items[0].saving_ns);
}

static void source_lines_alone_give_a_finding_without_a_saving(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = test_capture(NULL, strided_line);
    TEST_SHAPE(db, "kernel(float*)");
    FINDINGS(findings, db);
    assert_int_equal(findings.list.count, 1);
    assert_string_equal(findings.list.items[0].site, "kernel at app.cu:4");
    assert_false(findings.list.items[0].is_priced);
}

/* Samples give sectors and requests, but not the bytes used. */
static void sectors_per_request_alone_raise_the_same_rule(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = capture_of(kernels);
    assert_ok(db_execute(db, "DELETE FROM counter_values WHERE counter LIKE '%used%'"));
    FINDINGS(findings, db);
    assert_int_equal(findings.list.count, 1);
    assert_int_equal(findings.list.items[0].saving_ns, TOTAL_NS / 2);
}

static void a_kernel_that_the_host_never_waits_for_saves_nothing(void **state) {
    (void)state;
    AUTO_CLOSE_DB sqlite3 *db = capture_of(kernels);
    assert_ok(db_execute(db, "UPDATE launches SET latency_ns = 5000"));
    FINDINGS(findings, db);
    assert_in_range(find_finding(&findings, "uncoalesced_access")->saving_ns, 0, DURATION_NS);
}

int main(void) {
    struct CMUnitTest tests[5 + COUNT_OF(kernels)] = {
        cmocka_unit_test(recorded_kernels_are_priced_within_a_factor_of_two),
        cmocka_unit_test(a_finding_moves_to_the_kernels_line_once_that_is_known),
        cmocka_unit_test(source_lines_alone_give_a_finding_without_a_saving),
        cmocka_unit_test(sectors_per_request_alone_raise_the_same_rule),
        cmocka_unit_test(a_kernel_that_the_host_never_waits_for_saves_nothing),
    };
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        tests[5 + i] = (struct CMUnitTest){kernels[i].name, the_kernel_raises_its_rule_alone,
                                           .initial_state = (void *)&kernels[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
