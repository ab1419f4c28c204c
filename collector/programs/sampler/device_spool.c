#include "collector/programs/sampler/device_spool.h"

#include <string.h>

#include "common/clock.h"
#include "common/record_sampler.h"

void device_spool_begin(struct spool_writer *spool, const uint8_t uuid[16]) {
    struct record_sampled_device record = {0};
    memcpy(record.uuid, uuid, sizeof record.uuid);
    spool_writer_put(spool, RECORD_SAMPLED_DEVICE, &record, sizeof record, NULL, 0);
}

void device_spool_end(struct spool_writer *spool) {
    struct record_end end = {.ending = ENDING_EXIT, .time_ns = clock_now_ns()};
    spool_writer_put(spool, RECORD_END, &end, sizeof end, NULL, 0);
    spool_writer_destroy(spool);
}
