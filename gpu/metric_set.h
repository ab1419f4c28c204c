/* A set of CUPTI metrics, scheduled for one chip. Making one needs no GPU. */
#pragma once

#include "gpu/cupti.h"

struct metric_set {
    CUpti_Profiler_Host_Object *host;
    const char **names; /* Those of the asked names that the chip has. The strings are borrowed. */
    size_t *positions;  /* For each of them, its index among the asked names. */
    size_t count;
    uint8_t *config;
    size_t config_size;
    size_t passes;
};

/* Starts CUPTI's profiler and gives the name of a device's chip, such as GH100. */
struct error *metric_chip_name(int device, const char **chip);

/* Leaves out the names that the chip lacks; the set may end up empty, with no passes.
 * `availability` is CUPTI's counter availability image, or NULL. */
struct error *metric_set_create(CUpti_ProfilerType type, const char *chip,
                                const uint8_t *availability, const char *const *names, size_t count,
                                struct metric_set **out);
void metric_set_destroy(struct metric_set *set);
DEFINE_CLEANUP(struct metric_set *, metric_set_destroy)

/* Reads one range or sample of a counter data image into `set->count` values. */
struct error *metric_set_evaluate(const struct metric_set *set, const uint8_t *image,
                                  size_t image_size, size_t index, double *values);

/* CUPTI's hooks in the driver, which counters need. While they are in, threads launch one at a
 * time. */
struct error *metric_hooks_install(void);
/* False if they must stay: before CUPTI 13.0, taking them out ends callbacks and tracing too. */
bool metric_hooks_remove(void);
