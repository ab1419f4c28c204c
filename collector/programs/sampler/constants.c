#include "collector/programs/sampler/constants.h"

#include "common/clock.h"
#include "common/counters.h"
#include "common/record_sampler.h"

/* PM sampling has no `per_second` and no `sass` metrics, so some names differ from the table's. */
static const struct {
    enum counter counter;
    const char *metric; /* NULL for the one in `counter_table`. */
    bool per_second;
} constants[] = {
    {COUNTER_DRAM_PEAK},
    {COUNTER_L2_PEAK},
    {COUNTER_DRAM_CLOCK, "dram__cycles_elapsed.avg", true},
    {COUNTER_L2_CLOCK, "lts__cycles_elapsed.avg", true},
    {COUNTER_FP32_FMA_PEAK, "sm__thread_inst_executed_pipe_fma_pred_on.sum.peak_sustained"},
};

void constants_write(struct spool_writer *spool, const struct metric_set *set, const uint8_t *image,
                     size_t image_size, size_t index, int64_t duration_ns) {
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        struct record_device_constant record = {.counter = constants[i].counter};
        const char *metric = constants[i].metric ?: counter_table[record.counter].metric;
        struct metric_set one = {.host = set->host, .names = &metric, .count = 1};
        CLEANUP(error_destroy_at)
        struct error *error = metric_set_evaluate(&one, image, image_size, index, &record.value);
        if (constants[i].per_second)
            record.value *= NS_PER_S / (double)duration_ns;
        if (!error && record.value > 0)
            spool_writer_put(spool, RECORD_DEVICE_CONSTANT, &record, sizeof record, NULL, 0);
    }
}
