#include "collector/programs/sampler/device_spool.h"

#include <string.h>

#include "collector/sampler_launch.h"
#include "common/clock.h"
#include "common/record_sampler.h"

/* A capture's clock starts with its earliest spool, and the run has yet to begin. So this one
 * claims a start by which it will have. */
struct error *device_spool_create(const char *directory, struct spool_writer **out) {
    return spool_writer_create(directory, clock_now_ns() + 2 * SAMPLER_START_SECONDS * NS_PER_S,
                               true, out);
}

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
