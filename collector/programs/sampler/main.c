/* gpuprof-sampler SPOOL_DIRECTORY [GPU_UUID]: samples one GPU's counters for `gpuprof
 * run`.
 *
 * Starting takes longer than a program needs to reach its first kernel. So it is started before the
 * program, and where only one GPU is visible it does not wait to be told which one to sample. */
#include <string.h>

#include "collector/programs/sampler/device_spool.h"
#include "collector/programs/sampler/lifeline.h"
#include "collector/programs/sampler/readings.h"
#include "collector/programs/sampler/sampling.h"
#include "common/clock.h"
#include "common/gpu_uuid.h"
#include "common/settings.h"
#include "gpu/driver.h"
#include "gpu/metric_set.h"

/* Gives -1 if the run ended first, or if the wanted GPU is not visible here. */
static struct error *choose_device(int *device, CUuuid *uuid) {
    int count;
    TRY(driver_load());
    TRY(cupti_load(getenv(SETTING_CUPTI)));
    TRY(DRIVER_CALL(cuInit, 0));
    TRY(DRIVER_CALL(cuDeviceGetCount, &count));
    const char *chip;
    TRY(metric_chip_name(0, &chip));
    if (count > 1 && !lifeline_await_gpu())
        count = 0;
    for (*device = count - 1; *device >= 0; --*device) {
        TRY(DRIVER_CALL(cuDeviceGetUuid, uuid, *device));
        const char *wanted = lifeline_wanted_gpu();
        if (!wanted || strcmp(wanted, gpu_uuid_format((uint8_t *)uuid->bytes).text) == 0)
            break;
    }
    return NULL;
}

/* `sampled` is left empty unless a GPU was chosen. */
static struct error *sample(struct spool_writer *spool, const char *directory,
                            struct gpu_uuid_text *sampled) {
    struct sampling sampling = {.uuid = sampled->text,
                                .recorder = {spool, clock_now_ns(), GAP_STARTING}};
    CUuuid found;
    TRY(choose_device(&sampling.device, &found));
    if (sampling.device < 0)
        return NULL;
    const uint8_t *uuid = (const uint8_t *)found.bytes;
    device_spool_begin(spool, uuid);
    *sampled = gpu_uuid_format(uuid);
    struct readings *readings = readings_create(directory, uuid);

    struct error *error = sampling_run(&sampling);
    if (error) {
        recorder_interrupt(&sampling.recorder, GAP_FAILED);
        while (lifeline_goes_on(sampled->text, clock_now_ns() + NS_PER_S))
            continue;
    }
    if (sampling.recorder.gap_cause != GAP_OVERFLOW)
        recorder_close_gap(&sampling.recorder, clock_now_ns());
    readings_destroy(readings);
    return error;
}

int main(int argc, char **argv) {
    if (argc != 2 && argc != 3) {
        fputs("gpuprof-sampler is started by `gpuprof run --counters sampled`.\n", stderr);
        return 2;
    }
    const char *given_gpu = argv[2];
    if (given_gpu)
        setenv("CUDA_VISIBLE_DEVICES", given_gpu, true);
    lifeline_start(given_gpu);
    struct spool_writer *spool;
    CLEANUP(error_destroy_at)
    struct error *error = device_spool_create(argv[1], &spool);
    if (error) {
        fprintf(stderr, "gpuprof: %s\n", error->message);
        return 1;
    }
    struct gpu_uuid_text sampled = {""};
    error = error_context(sample(spool, argv[1], &sampled), "Counters could not be sampled");

    /* A wrapper of the program may have chosen a GPU that was not visible to gpuprof. */
    const char *wanted = lifeline_await_gpu();
    bool start_again = wanted && !given_gpu && strcmp(wanted, sampled.text) != 0;
    if (error && wanted && !start_again)
        spool_writer_notice(spool, false, error->message);
    device_spool_end(spool);
    if (start_again)
        execl("/proc/self/exe", argv[0], argv[1], wanted, NULL);
    return error != NULL;
}
