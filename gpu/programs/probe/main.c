/* gpuprof-probe: the checks behind `gpuprof doctor`. It is a program of its own because CUPTI may
 * not share a process with libbfd. It prints one line for each check, and exits 1 if any failed. */
#include <stdarg.h>

#include "common/counters.h"
#include "common/settings.h"
#include "gpu/driver.h"
#include "gpu/range_session.h"

static bool all_well = true;

/* Takes the error. Prints the description if there is none. */
static PRINTF_LIKE(3) bool report(const char *check, struct error *error, const char *format, ...) {
    printf("%-4s  %-9s ", error ? "FAIL" : "ok", check);
    va_list arguments;
    va_start(arguments, format);
    if (error)
        fputs(error->message, stdout);
    else
        vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    fflush(stdout);
    all_well &= !error;
    error_destroy(error);
    return !error;
}

static struct error *start_driver(int *version, int *devices) {
    TRY(driver_load());
    driver.cuDriverGetVersion(version);
    CUresult result = driver.cuInit(0);
    if (result == CUDA_SUCCESS)
        result = driver.cuDeviceGetCount(devices);
    if (result == CUDA_ERROR_NO_DEVICE || (result == CUDA_SUCCESS && !*devices))
        return error_create(ERROR_OTHER,
                            "the driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
    if (result != CUDA_SUCCESS)
        return error_create(ERROR_OTHER,
                            "the driver did not start (CUDA error %d); check nvidia-smi, and "
                            "reboot if the driver was just updated",
                            result);
    if (!driver.cuCtxRecordEvent)
        return error_create(ERROR_OTHER,
                            "hardware counters need NVIDIA driver 555 or newer; update it");
    return NULL;
}

static void CUPTIAPI ignore(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                            const void *data) {
    (void)user, (void)domain, (void)id, (void)data;
}

static struct error *start_cupti(void) {
    TRY(cupti_load(getenv(SETTING_CUPTI)));
    CUpti_SubscriberHandle subscriber;
    return error_context(CUPTI_CALL(Subscribe, &subscriber, ignore, NULL),
                         "%s does not work with this driver; update the driver, or name another "
                         "CUPTI with --cupti DIR",
                         cupti.path);
}

static struct error *count_nothing(struct range_session *session) {
    TRY(range_session_start(session));
    return range_session_stop(session, &(bool){0});
}

/* A lack of permission shows only once a pass is started. */
static struct error *try_counters(int device, const char **chip) {
    CUcontext context;
    TRY(DRIVER_CALL(cuDevicePrimaryCtxRetain, &context, device));
    TRY(metric_chip_name(device, chip));
    CLEANUP(metric_set_destroy_at) struct metric_set *set = NULL;
    TRY(metric_set_create(CUPTI_PROFILER_TYPE_RANGE_PROFILER, *chip, NULL,
                          &counter_table[COUNTER_DURATION].metric, 1, &set));
    struct range_session session = {0};
    struct error *error =
        range_session_begin(&session, context, set, 1, true) ?: count_nothing(&session);
    range_session_end(&session);
    driver.cuDevicePrimaryCtxRelease(device);
    return error;
}

int main(void) {
    int version = 0, devices = 0;
    struct error *error = start_driver(&version, &devices);
    report("driver", error, "CUDA %d.%d", version / 1000, version % 1000 / 10);
    /* CUPTI 13.2 crashes if it is asked anything without a driver. */
    if (!devices)
        return 1;
    error = start_cupti();
    bool has_cupti =
        report("CUPTI", error, "%u.%u, %s", cupti.version / 100, cupti.version % 100, cupti.path);
    for (int device = 0; device < devices; device++) {
        char name[256] = "";
        driver.cuDeviceGetName(name, sizeof name - 1, device);
        report("GPU", NULL, "%d: %s", device, name);
        const char *chip = "";
        if (has_cupti) {
            error = try_counters(device, &chip);
            report("counters", error, "readable on %s", chip);
        }
    }
    return !all_well;
}
