/* Sorts the launches of a shape into variants by their durations, and tells which of those want
 * measuring. Whatever takes a kernel or a variant here needs the kernels' lock. */
#pragma once

#include <stdatomic.h>

#include "inject/counters/measurement.h"

/* The launches of a shape that take about the same time, and so probably do the same work. */
struct variant {
    struct kernel *kernel;
    _Atomic int64_t duration_ns; /* Their mean; 0 if none has been seen. */
    _Atomic int64_t total_ns;
    uint32_t launches, first_ordinal;
    uint32_t uncounted_until; /* The ordinal after its last launch that was not counted, or 0. */
    enum { MEASURED_NOT, MEASURED_PARTLY, MEASURED_FULLY } measured;
    atomic_bool complete; /* Fully measured, or the same work as one that is. */
    atomic_bool settled;  /* Complete, or given up. */
    bool drifted;         /* Given up, as measured work under a lower clock. */
    /* These belong to the holder of the gate. */
    struct measurement *measurement; /* NULL until the first try. */
    uint8_t cycles;
    bool replayed;
};

#define VARIANT_FOREACH(item, kernel)                                \
    for (__typeof__(&*(kernel)->variants) item = (kernel)->variants; \
         item < (kernel)->variants + (kernel)->variant_count; item++)

bool durations_agree(int64_t a_ns, int64_t b_ns);
/* For two counted launches, each of which can be a microsecond or so off. */
bool durations_agree_counted(int64_t a_ns, int64_t b_ns);
/* Looser, since replay runs a kernel on a cold cache. */
bool durations_agree_with_replay(int64_t a_ns, int64_t b_ns);

/* The variant with this duration, or NULL. */
struct variant *variants_find(struct kernel *kernel, int64_t duration_ns);
/* Adds a launch to its variant, and returns that. Its duration is 0 if that was lost. */
struct variant *variants_add(struct kernel *kernel, int64_t duration_ns);
/* Notes that a launch was expected to be this variant, but took this long when it was counted. */
void variants_note_miss(const struct variant *expected, int64_t duration_ns);
/* Call after any of them has changed. */
void variants_review(struct kernel *kernel);

/* A duration that came once, or that holds little of the time, is noise or a cold start. */
bool variant_matters(const struct variant *variant);
bool variant_is_wanted(const struct variant *variant);
