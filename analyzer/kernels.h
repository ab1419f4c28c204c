/* The kernels of a capture, with their shapes, call sites and measurements. Loading reads only
 * totals, so its cost does not grow with the number of launches. */
#pragma once

#include "analyzer/capture.h"
#include "analyzer/metrics.h"
#include "analyzer/occupancy.h"
#include "analyzer/roofline.h"
#include "common/counters.h"

/* Counts and sums are doubles: exact to 2^53, and safe from overflow whatever a file holds. */
struct launch_stats {
    double launches, timed_launches, graph_launches;
    double total_ns, sum_squares;
    double min_ns, max_ns, mean_ns, stddev_ns; /* NAN without timed launches. */
};

/* A line of the program that launches a kernel. */
struct site {
    char *text;       /* "function at file:line", or NULL if unknown. */
    int64_t stack_id; /* Of the stacks that end in this line, the one with most GPU time. */
    double launches, total_ns;
};

typedef VEC(struct site) site_list; /* Most GPU time first. */

/* The counters of one amount of work in one shape. */
struct measurement {
    int64_t id;
    const struct shape *shape;
    int64_t launch_id; /* The counted launch. DB_NULL if sampled. */
    double duration_ns;
    enum method method;
    char *ordinals;
    /* The shape's launches that take about as long, which it stands for. None is in two. */
    double launches, total_ns;
    double counters[COUNTER_COUNT]; /* NAN if absent. */
    double counter_errors[COUNTER_COUNT];
    struct quantity metrics[METRIC_COUNT];
    struct roofline roofline;
};

struct shape {
    int64_t id;
    const struct kernel *kernel;
    const struct device *device; /* Never NULL. */
    int64_t grid[3], block[3];
    int64_t cluster[3]; /* Zeros without clusters. */
    int64_t registers, static_shared_bytes, dynamic_shared_bytes, local_bytes;
    int64_t carveout_pct; /* -1 if none was asked for. */
    int64_t cache_config, shared_config_bytes, max_active_clusters;
    char *skip_reason; /* Why it lacks some or all counters. May be NULL. */
    struct launch_stats stats;
    struct occupancy occupancy;
    site_list sites;
    VEC(struct measurement *) measurements; /* Most GPU time first. */
};

/* A function. */
struct kernel {
    int64_t id;
    char *name, *mangled; /* Never NULL. */
    char *short_name;     /* Readable, and unlike any other in the set. */
    struct launch_stats stats;
    site_list sites;
    VEC(struct shape *) shapes; /* Most GPU time first. */
};

/* Each list has most GPU time first. */
struct kernel_set {
    struct capture *capture;
    VEC(struct kernel *) kernels;
    VEC(struct shape *) shapes;
    VEC(struct measurement *) measurements;
    struct launch_stats stats; /* Of all launches. */
    double measured_ns;        /* The GPU time that measurements stand for. */
    bool has_several_devices;  /* That ran kernels. */
    VEC(struct kernel *) kernels_by_id;
    VEC(struct shape *) shapes_by_id;
    struct device_ceilings *ceilings; /* See `roofline_device_ceilings`. */
};

struct error *kernel_set_load(sqlite3 *db, struct kernel_set **out);
void kernel_set_destroy(struct kernel_set *set);
DEFINE_CLEANUP(struct kernel_set *, kernel_set_destroy)

/* False for a measurement that was cut short before it had either occupancy or DRAM traffic. The
 * launches that it stands for do not count as measured. */
bool measurement_is_telling(const struct measurement *measurement);

/* Why the capture has no GPU times, copies or faults at all, or NULL if it has them. */
const char *kernel_set_untraced_reason(const struct kernel_set *set);

/* Why some or all of the GPU's work has no times, or NULL if all of it has. */
const char *kernel_set_untimed_reason(const struct kernel_set *set);

/* Why the number of page faults is unknown, or NULL. */
const char *kernel_set_unknown_faults_reason(const struct kernel_set *set);

/* The short name of the kernel with this id or, if the set lacks it, of `name`. The caller frees
 * it. */
char *kernel_set_short_name(const struct kernel_set *set, int64_t id, const char *name);

/* NULL if there is none. */
struct shape *kernel_set_shape(const struct kernel_set *set, int64_t id);

double shape_blocks(const struct shape *shape);
double shape_block_threads(const struct shape *shape);
double shape_cluster_blocks(const struct shape *shape);
/* For each block, static and dynamic together. */
int64_t shape_shared_bytes(const struct shape *shape);
/* Such as "256" or "(64,64)". */
struct label dimensions_label(const int64_t size[3]);
/* As in source code: "<<<(64,64), 256>>>", with dynamic shared bytes if there are any. */
struct label shape_label(const struct shape *shape);
/* The site with most GPU time, or NULL. */
const char *site_list_top(const site_list *sites);

/* The metric in the measurement that stands for most GPU time, or why there is none. */
struct quantity shape_metric(const struct shape *shape, enum metric metric);
/* Why the shape has no measurement. Never NULL. */
const char *shape_missing_reason(const struct shape *shape);
