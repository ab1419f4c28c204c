#include "collector/programs/sampler/nvml.h"

#include <dlfcn.h>

#include "common/alloc.h"
#include "common/clock.h"

/* The little that is used of NVML's stable interface. CUDA's header for it is often absent. */
enum { NVML_SUCCESS = 0, NVML_INSUFFICIENT_SIZE = 7 };
enum { NVML_CLOCK_SM = 1, NVML_CLOCK_MEMORY = 2, NVML_TEMPERATURE_GPU = 0 };

#define NVML_FUNCTIONS(X)                                                            \
    X(Init_v2, void)                                                                 \
    X(Shutdown, void)                                                                \
    X(DeviceGetHandleByUUID, const char *uuid, void **device)                        \
    X(DeviceGetClockInfo, void *device, int clock, unsigned *mhz)                    \
    X(DeviceGetPowerUsage, void *device, unsigned *milliwatts)                       \
    X(DeviceGetTemperature, void *device, int sensor, unsigned *celsius)             \
    X(DeviceGetCurrentClocksEventReasons, void *device, unsigned long long *reasons) \
    X(DeviceGetComputeRunningProcesses_v3, void *device, unsigned *count, void *processes)

struct nvml {
    void *device;
#define X(name, ...) int (*name)(__VA_ARGS__);
    NVML_FUNCTIONS(X)
#undef X
};

struct error *nvml_create(const char *uuid, struct nvml **out) {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (!library)
        return error_create(ERROR_OTHER, "%s", dlerror());
    AUTO_FREE struct nvml *nvml = NEW(struct nvml, 1);
#define X(name, ...)                                  \
    if (!(nvml->name = dlsym(library, "nvml" #name))) \
        return error_create(ERROR_OTHER, "NVML has no nvml" #name);
    NVML_FUNCTIONS(X)
#undef X
    int result = nvml->Init_v2() ?: nvml->DeviceGetHandleByUUID(uuid, &nvml->device);
    if (result != NVML_SUCCESS)
        return error_create(ERROR_OTHER, "NVML cannot open %s (error %d)", uuid, result);
    *out = TAKE(nvml);
    return NULL;
}

void nvml_destroy(struct nvml *nvml) {
    if (nvml)
        nvml->Shutdown();
    free(nvml);
}

struct record_device_reading nvml_read(const struct nvml *nvml) {
    unsigned values[READING_COUNT] = {0};
    unsigned long long reasons = 0;
    void *device = nvml->device;
    int results[READING_COUNT] = {
        [READING_SM_CLOCK_MHZ] =
            nvml->DeviceGetClockInfo(device, NVML_CLOCK_SM, &values[READING_SM_CLOCK_MHZ]),
        [READING_MEMORY_CLOCK_MHZ] =
            nvml->DeviceGetClockInfo(device, NVML_CLOCK_MEMORY, &values[READING_MEMORY_CLOCK_MHZ]),
        [READING_POWER_MW] = nvml->DeviceGetPowerUsage(device, &values[READING_POWER_MW]),
        [READING_TEMPERATURE_C] = nvml->DeviceGetTemperature(device, NVML_TEMPERATURE_GPU,
                                                             &values[READING_TEMPERATURE_C]),
        [READING_THROTTLE_REASONS] = nvml->DeviceGetCurrentClocksEventReasons(device, &reasons),
        [READING_PROCESSES] =
            nvml->DeviceGetComputeRunningProcesses_v3(device, &values[READING_PROCESSES], NULL),
    };
    values[READING_THROTTLE_REASONS] = (unsigned)reasons;
    /* Given no room for the list of processes, NVML answers with its length. */
    if (results[READING_PROCESSES] == NVML_INSUFFICIENT_SIZE)
        results[READING_PROCESSES] = NVML_SUCCESS;

    struct record_device_reading reading = {.time_ns = clock_now_ns()};
    for (int i = 0; i < READING_COUNT; i++)
        reading.values[i] = results[i] == NVML_SUCCESS ? (int32_t)values[i] : -1;
    return reading;
}
