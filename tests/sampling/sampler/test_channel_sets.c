/* Against the real CUPTI, whose host API needs no GPU. */
#include <sys/wait.h>

#include "collector/programs/sampler/channel_set.h"
#include "common/counters.h"
#include "common/record_source.h"
#include "tests/support/testing.h"

enum { SKIPPED = 77 };

static const char *const chips[] = {"GA100", "AD102", "GH100", "GB100"};

static void each_chip_samples_every_channel_in_a_few_sets(void **state) {
    (void)state;
    const channel_mask timeline = (1U << (CHANNEL_SM_CYCLES + 1)) - 1;
    for (size_t i = 0; i < COUNT_OF(chips); i++) {
        channel_mask covered = 0;
        for (int sets = 0;; sets++) {
            CLEANUP(channel_set_destroy_at) struct channel_set *set = NULL;
            assert_ok(channel_set_create(chips[i], NULL, covered, &set));
            if (!set)
                break;

            assert_true(sets < 6);
            assert_int_equal(set->metrics->passes, 1);
            assert_int_equal(set->channels & timeline, timeline);
            covered |= set->channels;
        }
        /* Before Hopper, the sectors of loads need more than one pass. */
        assert_int_equal(covered | (i < 2) << CHANNEL_LOAD_SECTORS, (1U << CHANNEL_COUNT) - 1);
    }
}

static void each_chip_has_the_sass_metrics(void **state) {
    (void)state;
    static const char *const names[] = {
#define X(id, word, metric) metric,
        SASS_METRICS(X)
#undef X
    };
    for (size_t i = 0; i < COUNT_OF(chips); i++)
        for (size_t j = 0; j < COUNT_OF(names); j++) {
            CUPTI_PARAMS(CUpti_SassMetrics_GetProperties_Params, properties, .pChipName = chips[i],
                         .pMetricName = names[j]);
            assert_ok(error_context(CUPTI_CALL(SassMetricsGetProperties, &properties), "%s on %s",
                                    names[j], chips[i]));
        }
}

/* Not every chip has every tensor type, or the same names for its peaks. */
static void each_chip_has_the_exact_counters_of_the_three_reports(void **state) {
    (void)state;
    static const enum counter needed[] = {
        COUNTER_DURATION, COUNTER_OCCUPANCY,    COUNTER_DRAM_READ,     COUNTER_DRAM_WRITE,
        COUNTER_L2_BYTES, COUNTER_LOAD_SECTORS, COUNTER_LOAD_REQUESTS, COUNTER_LOAD_BYTES,
        COUNTER_FP32_FMA, COUNTER_FP32_FMA_PEAK};
    for (size_t i = 0; i < COUNT_OF(chips); i++)
        for (size_t j = 0; j < COUNT_OF(needed); j++) {
            CLEANUP(metric_set_destroy_at) struct metric_set *set = NULL;
            const char *name = counter_table[needed[j]].metric;
            assert_ok(metric_set_create(CUPTI_PROFILER_TYPE_RANGE_PROFILER, chips[i], NULL, &name,
                                        1, &set));
            if (!set->count)
                fail_msg("%s lacks %s", chips[i], name);
        }
}

/* Without a driver, CUPTI 13.2 crashes in any call. */
static bool cupti_answers(void) {
    int status;
    pid_t child = fork();
    if (child == 0)
        _exit(cupti_load(NULL) != NULL);
    return waitpid(child, &status, 0) == child && status == 0;
}

int main(void) {
    /* The names are those of CUPTI 13: 12.6 knows no Blackwell. */
    if (!cupti_answers() || cupti_load(NULL) || cupti.version < 1300) {
        puts("This needs a CUPTI 13 that works here.");
        return SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_chip_samples_every_channel_in_a_few_sets),
        cmocka_unit_test(each_chip_has_the_sass_metrics),
        cmocka_unit_test(each_chip_has_the_exact_counters_of_the_three_reports),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
