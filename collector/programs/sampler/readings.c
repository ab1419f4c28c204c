#include "collector/programs/sampler/readings.h"

#include <pthread.h>
#include <semaphore.h>

#include "collector/programs/sampler/device_spool.h"
#include "collector/programs/sampler/nvml.h"
#include "common/alloc.h"
#include "common/clock.h"
#include "common/gpu_uuid.h"

#define INTERVAL_NS (100 * NS_PER_MS)

struct readings {
    struct spool_writer *spool;
    struct gpu_uuid_text uuid;
    pthread_t thread;
    sem_t stop;
};

static void *run(void *argument) {
    struct readings *readings = argument;
    CLEANUP(nvml_destroy_at) struct nvml *nvml = NULL;
    CLEANUP(error_destroy_at)
    struct error *error = error_context(nvml_create(readings->uuid.text, &nvml),
                                        "Clocks, power and throttling were not recorded");
    if (error) {
        spool_writer_notice(readings->spool, false, error->message);
        return NULL;
    }
    for (bool is_last = false;;) {
        struct record_device_reading reading = nvml_read(nvml);
        spool_writer_put(readings->spool, RECORD_DEVICE_READING, &reading, sizeof reading, NULL, 0);
        if (spool_writer_flush(readings->spool) || is_last)
            return NULL;
        int64_t next_ns = reading.time_ns + INTERVAL_NS;
        struct timespec next = {next_ns / NS_PER_S, next_ns % NS_PER_S};
        is_last = sem_clockwait(&readings->stop, CLOCK_MONOTONIC, &next) == 0;
    }
}

struct readings *readings_create(const char *directory, const uint8_t uuid[16]) {
    AUTO_FREE struct readings *readings = NEW(struct readings, 1);
    CLEANUP(error_destroy_at)
    struct error *error = device_spool_create(directory, &readings->spool);
    if (error)
        return NULL;
    device_spool_begin(readings->spool, uuid);
    readings->uuid = gpu_uuid_format(uuid);
    sem_init(&readings->stop, 0, 0);
    if (pthread_create(&readings->thread, NULL, run, readings) == 0)
        return TAKE(readings);
    device_spool_end(readings->spool);
    return NULL;
}

void readings_destroy(struct readings *readings) {
    if (!readings)
        return;
    sem_post(&readings->stop);
    pthread_join(readings->thread, NULL);
    device_spool_end(readings->spool);
    free(readings);
}
