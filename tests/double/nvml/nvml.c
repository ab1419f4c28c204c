/* A GPU at 1,500 MHz and 350 W, held at its power limit, with DOUBLE_CONTEXTS processes (0). */
#include "tests/double/link.h"

#define FAKE(name, ...)                  \
    DOUBLE_EXPORT int name(__VA_ARGS__); \
    int name(__VA_ARGS__)
#define UNUSED __attribute__((unused))

enum { SM_CLOCK = 1, INSUFFICIENT_SIZE = 7, POWER_LIMIT = 4 };

FAKE(nvmlInit_v2, void) {
    return 0;
}

FAKE(nvmlShutdown, void) {
    return 0;
}

FAKE(nvmlDeviceGetHandleByUUID, const char *uuid, const void **device) {
    *device = uuid;
    return 0;
}

FAKE(nvmlDeviceGetClockInfo, UNUSED void *device, int clock, unsigned *mhz) {
    *mhz = clock == SM_CLOCK ? 1500 : 2600;
    return 0;
}

FAKE(nvmlDeviceGetPowerUsage, UNUSED void *device, unsigned *milliwatts) {
    *milliwatts = 350000;
    return 0;
}

FAKE(nvmlDeviceGetTemperature, UNUSED void *device, UNUSED int sensor, unsigned *celsius) {
    *celsius = 60;
    return 0;
}

FAKE(nvmlDeviceGetCurrentClocksEventReasons, UNUSED void *device, unsigned long long *reasons) {
    *reasons = POWER_LIMIT;
    return 0;
}

FAKE(nvmlDeviceGetComputeRunningProcesses_v3, UNUSED void *device, unsigned *count,
     UNUSED void *processes) {
    *count = (unsigned)setting("DOUBLE_CONTEXTS", 0);
    return *count ? INSUFFICIENT_SIZE : 0;
}
