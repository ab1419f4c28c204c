/* Clocks, power and throttling from NVML, which comes with the driver and is loaded at run time. */
#pragma once

#include "common/error.h"
#include "common/record_sampler.h"

struct nvml;

/* `uuid` is in NVIDIA's text form, which begins with GPU-. */
struct error *nvml_create(const char *uuid, struct nvml **out);
void nvml_destroy(struct nvml *nvml);
DEFINE_CLEANUP(struct nvml *, nvml_destroy)

struct record_device_reading nvml_read(const struct nvml *nvml);
