#include "collector/programs/sampler/constants.h"

#include "common/counters.h"
#include "common/record_sampler.h"

void constants_write(struct spool_writer *spool, const struct metric_set *set, const uint8_t *image,
                     size_t image_size, size_t index) {
    /* PM sampling has no `sass` metrics, but the pipe's peak is that of its FP32 instruction. */
    struct {
        enum counter counter;
        const char *metric;
    } peaks[] = {
        {COUNTER_DRAM_PEAK, counter_table[COUNTER_DRAM_PEAK].metric},
        {COUNTER_L2_PEAK, counter_table[COUNTER_L2_PEAK].metric},
        {COUNTER_FP32_FMA_PEAK, "sm__thread_inst_executed_pipe_fma_pred_on.sum.peak_sustained"},
    };
    for (size_t i = 0; i < COUNT_OF(peaks); i++) {
        struct record_device_constant record = {.counter = peaks[i].counter};
        struct metric_set one = {.host = set->host, .names = &peaks[i].metric, .count = 1};
        CLEANUP(error_destroy_at)
        struct error *error = metric_set_evaluate(&one, image, image_size, index, &record.value);
        if (!error && record.value > 0)
            spool_writer_put(spool, RECORD_DEVICE_CONSTANT, &record, sizeof record, NULL, 0);
    }
}
