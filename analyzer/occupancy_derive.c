/* Works out and stores each shape's occupancy, its curves, and what would raise it. */
#include <uthash.h>

#include "analyzer/occupancy_calculator.h"

enum { MIN_REGISTERS = 16, MAX_REGISTERS = 255 };

/* Clusters nearly always strand a few SMs. They are the limiter when they cost more than that. */
static const double CLUSTER_LIMIT_RATIO = 0.8;

/* What the shapes that use the same resources have in common. */
struct study {
    struct resources resources;
    int64_t first_shape_id;
    struct fit fit;
    struct occupancy_point better[KNOB_COUNT];
    UT_hash_handle hh;
};

static double pct_with(struct resources resources, enum knob knob, int64_t setting) {
    resources.settings[knob] = setting;
    return resources_fit(&resources).pct;
}

static void store_point(struct query *insert, const struct study *study, enum knob knob,
                        struct occupancy_point point) {
    QUERY_RUN(insert, DB_INT(study->first_shape_id), DB_TEXT(knob_words[knob]),
              DB_INT(point.setting), DB_REAL(point.pct));
}

static void trace_block_sizes(struct query *insert, struct study *study) {
    const struct device *device = study->resources.device;
    double current = study->resources.settings[KNOB_BLOCK_SIZE];
    struct occupancy_point *best = &study->better[KNOB_BLOCK_SIZE];
    for (int64_t size = device->warp_size; size <= device->max_threads_per_block;
         size += device->warp_size) {
        struct occupancy_point point = {size, pct_with(study->resources, KNOB_BLOCK_SIZE, size)};
        store_point(insert, study, KNOB_BLOCK_SIZE, point);
        bool is_nearer = point.pct == best->pct &&
                         fabs(log(size / current)) < fabs(log(best->setting / current));
        if (point.pct > fmax(study->fit.pct, best->pct) || is_nearer)
            *best = point;
    }
}

/* Occupancy falls in steps as registers or shared memory grow, so each edge is found by halving. */
static void trace_steps(struct query *insert, struct study *study, enum knob knob, int64_t first,
                        int64_t last) {
    while (first <= last) {
        struct occupancy_point point = {first, pct_with(study->resources, knob, first)};
        if (isnan(point.pct))
            return;
        for (int64_t high = last; point.setting < high;) {
            int64_t middle = high - (high - point.setting) / 2;
            if (pct_with(study->resources, knob, middle) == point.pct)
                point.setting = middle;
            else
                high = middle - 1;
        }
        store_point(insert, study, knob, point);
        if (point.pct > study->fit.pct && point.setting < study->resources.settings[knob])
            study->better[knob] = point;
        first = point.setting + 1;
    }
}

static struct study *study_of(struct study **studies, struct query *insert,
                              const struct shape *shape) {
    struct resources resources;
    memset(&resources, 0, sizeof resources);
    resources.device = shape->device;
    resources.settings[KNOB_BLOCK_SIZE] = fmax(0, fmin(shape_block_threads(shape), INT32_MAX));
    resources.settings[KNOB_REGISTERS] = shape->registers;
    resources.settings[KNOB_SHARED_BYTES] = shape_shared_bytes(shape);
    resources.carveout_pct = shape->carveout_pct;
    resources.cache_config = shape->cache_config;
    struct study *study;
    HASH_FIND(hh, *studies, &resources, sizeof resources, study);
    if (study)
        return study;
    study = NEW(struct study, 1);
    *study = (struct study){resources, shape->id, resources_fit(&resources)};
    HASH_ADD(hh, *studies, resources, sizeof resources, study);
    for (int knob = 0; knob < KNOB_COUNT; knob++)
        study->better[knob] = (struct occupancy_point){DB_NULL, NAN};
    if (study->fit.pct > 0) {
        trace_block_sizes(insert, study);
        trace_steps(insert, study, KNOB_REGISTERS, MIN_REGISTERS, MAX_REGISTERS);
        trace_steps(insert, study, KNOB_SHARED_BYTES, 0,
                    shape->device->shared_bytes_per_block_optin);
    }
    return study;
}

static void store_shape(struct query *insert, const struct shape *shape,
                        const struct study *study) {
    struct fit fit = study->fit;
    double resident = (double)fit.blocks * shape->device->sm_count;
    /* A cluster's blocks must share one group of SMs. The driver says how many clusters fit. */
    double in_clusters = shape_cluster_blocks(shape) * shape->max_active_clusters;
    if (in_clusters > 0 && in_clusters < resident) {
        if (fit.limiter == LIMITER_NONE || in_clusters < CLUSTER_LIMIT_RATIO * resident)
            fit.limiter = LIMITER_CLUSTERS;
        fit.pct *= in_clusters / resident;
        resident = in_clusters;
    }
#define BETTER(knob) DB_INT(study->better[knob].setting), DB_REAL(study->better[knob].pct)
    QUERY_RUN(insert, DB_INT(shape->id), DB_REAL(fit.pct), DB_INT(fit.blocks),
              DB_TEXT(limiter_words[fit.limiter]), DB_REAL(resident), BETTER(KNOB_BLOCK_SIZE),
              BETTER(KNOB_REGISTERS), BETTER(KNOB_SHARED_BYTES), DB_INT(study->first_shape_id));
#undef BETTER
}

struct error *occupancy_derive(sqlite3 *db) {
    CLEANUP(kernel_set_destroy_at) struct kernel_set *set = NULL;
    TRY(kernel_set_load(db, &set));
    QUERY(points, db, "INSERT OR REPLACE INTO occupancy_curves VALUES (?, ?, ?, ?)");
    QUERY(shapes, db,
          "INSERT OR REPLACE INTO shape_occupancy VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    struct study *studies = NULL;
    VEC_FOREACH (shape, &set->shapes_by_id) {
        if (!isnan((*shape)->occupancy.theoretical_pct))
            continue;
        const struct study *study = study_of(&studies, &points, *shape);
        if (study->fit.pct > 0)
            store_shape(&shapes, *shape, study);
    }
    struct study *study = studies;
    HASH_CLEAR(hh, studies);
    while (study) {
        AUTO_FREE struct study *done = study;
        study = done->hh.next;
    }
    TRY(query_finish(&points));
    return query_finish(&shapes);
}
