/* All that comparing needs to know of one or more runs of a program. A baseline is a saved one. */
#pragma once

#include <stdint.h>

#include "analyzer/compare/measures.h"
#include "analyzer/compare/statistics.h"
#include "analyzer/roofline.h"
#include "common/vec.h"

#define PROFILE_MAX_RUNS 1000
/* Programs that number their ranges have no end of names. Those opened most often are kept. */
#define PROFILE_MAX_RANGES 1000
#define PROFILE_MAX_MEASUREMENTS 64 /* Of one shape. */

/* Gives an empty list room for just `room` items. Most lists here hold one, and it is large. */
#define VEC_RESERVE(vec, room) \
    ((vec)->items = NEW(__typeof__(*(vec)->items), room), (vec)->capacity = (room))

/* The run, the NVTX ranges of one name, or one call site. */
struct subject {
    char *name; /* NULL for the run alone. */
    struct reading totals[MEASURE_TOTALS];
};

typedef VEC(struct subject) subject_list; /* By name. */

/* The metrics of one amount of work in one shape. */
struct profile_measurement {
    char *ordinals;  /* As in `measurements`. NULL if sampled. */
    double launches; /* How many of the shape's it stands for. */
    double duration_ns;
    struct reading metrics[METRIC_COUNT];
};

/* What tells the shapes of one kernel apart, in any run. */
struct launch_key {
    int64_t grid[3], block[3], cluster[3];
    int64_t dynamic_shared_bytes, device;
    int64_t twin; /* Counts up where all else is equal. */
};

struct profile_shape {
    struct launch_key key;
    struct reading launches;
    struct reading time; /* Of one launch, once warm. */
    struct reading total_time;
    struct reading registers, shared_bytes, local_bytes, occupancy;
    char *skip_reason; /* Why it lacks counters, if known. */
    VEC(struct profile_measurement) measurements;
    /* For limits, and not saved: what later runs measured that the first to count did not, and the
     * mean time of a launch in the runs that counted most of the shape's time and in the others. */
    struct reading *later_metrics; /* METRIC_COUNT of them, or NULL. */
    struct reading counted_time, uncounted_time;
};

struct profile_kernel {
    char *short_name, *name, *mangled; /* Never NULL. */
    char *site;
    bool faults;                      /* Its time holds waits for pages of managed memory. */
    VEC(struct profile_shape) shapes; /* By key. */
};

struct profile {
    char *path;                     /* Of its first file. */
    char *command;                  /* May be NULL. */
    char *card;                     /* The models of the GPUs that ran kernels. Never NULL. */
    char *window;                   /* The options that limited recording, or NULL. */
    double ceilings[CEILING_COUNT]; /* Of the busiest GPU. NAN if unknown. */
    int runs;
    int64_t start_unix_ns; /* Of its first run, if read from a capture that says; or 0. */
    char *flaw;            /* Why it is no evidence, such as an incomplete capture; or NULL. */
    bool planned;          /* A run was made with `--like`. */
    bool ranges_left_off;
    struct subject run;
    subject_list ranges, sites;
    VEC(struct profile_kernel) kernels; /* By name, then mangled name. */
};

/* One of no runs. */
struct profile *profile_create(void);
void profile_destroy(struct profile *profile);
DEFINE_CLEANUP(struct profile *, profile_destroy)

/* Reads the totals of one capture. */
struct error *profile_from_capture(const char *path, struct profile **out);
/* Reads captures of one program on one model of card, as one profile. */
struct error *profile_from_captures(char *const *paths, size_t count, struct profile **out);
/* Takes in the runs of `other`, and leaves it fit only to be destroyed. */
void profile_merge(struct profile *profile, struct profile *other);

/* Why their totals cannot be compared, or NULL if both were recorded over the same window. The
 * caller frees it. */
char *profile_windows_differ(const struct profile *a, const struct profile *b);

/* Whether any launch has counters that are sampled or, if not `sampled`, exact. */
bool profile_has_counters(const struct profile *profile, bool sampled);

/* Puts every list in its order. */
void profile_sort(struct profile *profile);
/* For `qsort`. A shape begins with its key, so the first serves for shapes too. */
int launch_key_compare(const void *a, const void *b);
int profile_kernel_compare(const void *a, const void *b);
int subject_compare(const void *a, const void *b);
/* NULL if there is none. */
const struct subject *subject_find(const subject_list *list, const char *name);

void profile_shape_clear(struct profile_shape *shape);
void profile_kernel_clear(struct profile_kernel *kernel);

/* Where the shape keeps a measure that needs no counters, or NULL. */
struct reading *profile_shape_reading(const struct profile_shape *shape, enum measure measure);

/* MEASURE_LAUNCHES, MEASURE_KERNEL_TIME or MEASURE_LAUNCH_TIME, over all shapes. */
struct reading profile_kernel_total(const struct profile_kernel *kernel, enum measure measure);

/* Whether some shape has no launch with a time. False for NULL. */
bool profile_kernel_lacks_times(const struct profile_kernel *kernel);

/* The worst that any shape has of a measure that shapes keep. */
struct reading profile_kernel_worst(const struct profile_kernel *kernel, enum measure measure);

/* Of the launches that it stands for. */
static inline double profile_measurement_ns(const struct profile_measurement *measurement) {
    return measurement->launches * measurement->duration_ns;
}

/* Whether both counted the same launches of their shape. */
bool same_launches(const struct profile_measurement *a, const struct profile_measurement *b);
/* The measurement of `there` that did the same work as `measurement` of `here`, or NULL. */
struct profile_measurement *measurement_partner(const struct profile_shape *here,
                                                const struct profile_measurement *measurement,
                                                const struct profile_shape *there);

/* Without template arguments either. The caller frees it. */
char *profile_kernel_base_name(const struct profile_kernel *kernel);
