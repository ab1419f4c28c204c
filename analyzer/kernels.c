#include "analyzer/kernels.h"

#include "analyzer/measurements.h"
#include "analyzer/names.h"

/* Defines `name`, which orders pointers to `type` by GPU time, most first, and then by id. */
#define DEFINE_BY_TIME(name, type, time)                                  \
    static int name(const void *left, const void *right) {                \
        const type *a = *(type *const *)left, *b = *(type *const *)right; \
        return ORDER(b->time, a->time) ?: ORDER(a->id, b->id);            \
    }
DEFINE_BY_TIME(kernels_by_time, struct kernel, stats.total_ns)
DEFINE_BY_TIME(shapes_by_time, struct shape, stats.total_ns)
DEFINE_BY_TIME(measurements_by_time, struct measurement, total_ns)

static int sites_by_time(const void *left, const void *right) {
    const struct site *a = left, *b = right;
    return ORDER(b->total_ns, a->total_ns) ?: strcmp(a->text ?: "", b->text ?: "");
}

static int shapes_by_id(const void *left, const void *right) {
    return ORDER((*(struct shape *const *)left)->id, (*(struct shape *const *)right)->id);
}

static const struct launch_stats no_launches = {
    .min_ns = NAN, .max_ns = NAN, .mean_ns = NAN, .stddev_ns = NAN};

static void stats_add(struct launch_stats *sum, const struct launch_stats *part) {
    sum->launches += part->launches;
    sum->timed_launches += part->timed_launches;
    sum->graph_launches += part->graph_launches;
    sum->total_ns += part->total_ns;
    sum->sum_squares += part->sum_squares;
    sum->min_ns = fmin(sum->min_ns, part->min_ns);
    sum->max_ns = fmax(sum->max_ns, part->max_ns);
    sum->mean_ns = ratio(sum->total_ns, sum->timed_launches);
    double variance =
        ratio(sum->sum_squares - sum->total_ns * sum->mean_ns, sum->timed_launches - 1);
    sum->stddev_ns = variance < 0 ? 0 : sqrt(variance);
}

static struct kernel *add_kernel(struct kernel_set *set, int64_t id, struct query *names) {
    struct kernel *kernel = NEW(struct kernel, 1);
    *VEC_ADD(&set->kernels) = *VEC_ADD(&set->kernels_by_id) = kernel;
    *kernel = (struct kernel){.id = id, .stats = no_launches};
    QUERY_RESTART(names, DB_INT(id));
    bool found = query_next(names);
    kernel->mangled = text_copy(found ? query_text_or(names, 1, "") : "");
    const char *fallback = *kernel->mangled ? kernel->mangled : "unknown kernel";
    kernel->name = text_copy(found ? query_text_or(names, 0, fallback) : fallback);
    return kernel;
}

static const char SHAPES_SQL[] =
    "SELECT s.function_id, s.id, s.device, grid_x, grid_y, grid_z, block_x, block_y, block_z,"
    "  cluster_x, cluster_y, cluster_z, registers, static_shared_bytes, dynamic_shared_bytes,"
    "  local_bytes, carveout_pct, cache_config, shared_config_bytes, max_active_clusters,"
    "  skip_reason,"
    "  launches, timed_launches, graph_launches, total_ns, sum_squares, min_ns, max_ns"
    " FROM shapes s LEFT JOIN shape_totals t ON t.shape_id = s.id ORDER BY s.function_id, s.id";

static void read_shape(const struct query *row, const struct capture *capture,
                       struct shape *shape) {
    int at = 1;
    shape->id = query_int(row, at++);
    shape->device = capture_device(capture, query_int_or(row, at++, -1));
    int64_t *const dimensions[] = {shape->grid, shape->block, shape->cluster};
    for (size_t i = 0; i < 3 * COUNT_OF(dimensions); i++)
        dimensions[i / 3][i % 3] = query_int(row, at++);
    shape->registers = query_int(row, at++);
    shape->static_shared_bytes = (uint32_t)query_int(row, at++);
    shape->dynamic_shared_bytes = (uint32_t)query_int(row, at++);
    shape->local_bytes = query_int(row, at++);
    shape->carveout_pct = query_int_or(row, at++, -1);
    shape->cache_config = query_int(row, at++);
    shape->shared_config_bytes = query_int(row, at++);
    shape->max_active_clusters = query_int(row, at++);
    shape->skip_reason = query_copy(row, at++);

    struct launch_stats totals = {0};
    totals.launches = query_int(row, at++);
    totals.timed_launches = query_int(row, at++);
    totals.graph_launches = query_int(row, at++);
    totals.total_ns = query_int(row, at++);
    totals.sum_squares = query_real(row, at++);
    totals.min_ns = totals.timed_launches > 0 ? query_real(row, at) : NAN;
    totals.max_ns = totals.timed_launches > 0 ? query_real(row, at + 1) : NAN;
    shape->stats = no_launches;
    stats_add(&shape->stats, &totals);
}

static struct error *load_shapes(sqlite3 *db, struct kernel_set *set) {
    QUERY(rows, db, SHAPES_SQL);
    QUERY(names, db, "SELECT name, mangled FROM functions WHERE id = ?");
    struct kernel *kernel = NULL;
    while (query_next(&rows)) {
        if (!kernel || kernel->id != query_int(&rows, 0))
            kernel = add_kernel(set, query_int(&rows, 0), &names);
        struct shape *shape = NEW(struct shape, 1);
        *VEC_ADD(&set->shapes) = *VEC_ADD(&set->shapes_by_id) = *VEC_ADD(&kernel->shapes) = shape;
        shape->kernel = kernel;
        read_shape(&rows, set->capture, shape);
        set->has_several_devices |= shape->device != set->shapes.items[0]->device;
        stats_add(&kernel->stats, &shape->stats);
        stats_add(&set->stats, &shape->stats);
    }
    VEC_SORT(&set->shapes_by_id, shapes_by_id);
    TRY(query_finish(&names));
    return query_finish(&rows);
}

/* Rows of one site come together, those with most GPU time first. */
static void add_site(site_list *sites, const struct query *row) {
    const char *text = query_text(row, 1);
    if (!sites->count || strcmp(sites->items[sites->count - 1].text ?: "", text ?: "") != 0)
        *VEC_ADD(sites) = (struct site){text_copy(text), query_int(row, 2)};
    struct site *site = &sites->items[sites->count - 1];
    site->launches += query_int(row, 3);
    site->total_ns += query_int(row, 4);
}

static struct error *load_sites(sqlite3 *db, struct kernel_set *set) {
    QUERY(rows, db,
          "SELECT t.shape_id, k.site, o.stack_id, t.launches, t.total_ns FROM launch_totals t"
          " LEFT JOIN origins o ON o.id = t.origin_id LEFT JOIN stacks k ON k.id = o.stack_id"
          " ORDER BY k.site, t.total_ns DESC");
    while (query_next(&rows)) {
        struct shape *shape = kernel_set_shape(set, query_int(&rows, 0));
        if (!shape)
            continue;
        add_site(&shape->sites, &rows);
        add_site(&((struct kernel *)shape->kernel)->sites, &rows);
    }
    return query_finish(&rows);
}

static int by_short_name(const void *left, const void *right) {
    const struct kernel *a = *(struct kernel *const *)left, *b = *(struct kernel *const *)right;
    return strcmp(a->short_name, b->short_name) ?: strcmp(a->name, b->name) ?: ORDER(a->id, b->id);
}

/* Kernels whose short names are alike are numbered in the order of their full names, which does
 * not change from run to run. */
static void give_short_names(struct kernel_set *set) {
    VEC_FOREACH (kernel, &set->kernels)
        (*kernel)->short_name = kernel_short_name((*kernel)->name);
    VEC_SORT(&set->kernels, by_short_name);
    struct kernel **first = set->kernels.items;
    VEC_FOREACH (kernel, &set->kernels) {
        if (strcmp((*kernel)->short_name, (*first)->short_name) != 0)
            first = kernel;
        if (kernel == first)
            continue;
        free((*kernel)->short_name);
        (*kernel)->short_name = text_format("%s #%td", (*first)->short_name, kernel - first + 1);
    }
}

static void sort_by_time(struct kernel_set *set) {
    VEC_SORT(&set->kernels, kernels_by_time);
    VEC_SORT(&set->shapes, shapes_by_time);
    VEC_SORT(&set->measurements, measurements_by_time);
    VEC_FOREACH (kernel, &set->kernels) {
        VEC_SORT(&(*kernel)->shapes, shapes_by_time);
        VEC_SORT(&(*kernel)->sites, sites_by_time);
    }
    VEC_FOREACH (shape, &set->shapes) {
        VEC_SORT(&(*shape)->measurements, measurements_by_time);
        VEC_SORT(&(*shape)->sites, sites_by_time);
    }
}

struct error *kernel_set_load(sqlite3 *db, struct kernel_set **out) {
    CLEANUP(kernel_set_destroy_at) struct kernel_set *set = NEW(struct kernel_set, 1);
    set->stats = no_launches;
    TRY(capture_load(db, &set->capture));
    TRY(load_shapes(db, set));
    TRY(load_sites(db, set));
    TRY(occupancy_load(db, set));
    TRY(measurements_load(db, set));
    give_short_names(set);
    sort_by_time(set);
    *out = TAKE(set);
    return NULL;
}

static void sites_release(site_list *sites) {
    VEC_FOREACH (site, sites)
        free(site->text);
    VEC_FREE(sites);
}

void kernel_set_destroy(struct kernel_set *set) {
    if (!set)
        return;
    VEC_FOREACH (measurement, &set->measurements) {
        free((*measurement)->ordinals);
        free(*measurement);
    }
    VEC_FOREACH (shape, &set->shapes) {
        free((*shape)->skip_reason);
        sites_release(&(*shape)->sites);
        VEC_FREE(&(*shape)->measurements);
        free(*shape);
    }
    VEC_FOREACH (kernel, &set->kernels) {
        free((*kernel)->name);
        free((*kernel)->mangled);
        free((*kernel)->short_name);
        sites_release(&(*kernel)->sites);
        VEC_FREE(&(*kernel)->shapes);
        free(*kernel);
    }
    VEC_FREE(&set->measurements);
    VEC_FREE(&set->shapes);
    VEC_FREE(&set->shapes_by_id);
    VEC_FREE(&set->kernels);
    VEC_FREE(&set->kernels_by_id);
    free(set->ceilings);
    capture_destroy(set->capture);
    free(set);
}

const char *kernel_set_untraced_reason(const struct kernel_set *set) {
    bool untraced =
        strcmp(set->capture->source ?: "", "memory") == 0 && set->stats.timed_launches == 0;
    return untraced ? "a run with --source memory is not traced" : NULL;
}

const char *kernel_set_untimed_reason(const struct kernel_set *set) {
    bool lost =
        set->capture->losses[LOSS_ZERO_TIME] > 0 || set->stats.timed_launches < set->stats.launches;
    return kernel_set_untraced_reason(set) ?: lost ? "its times were lost" : NULL;
}

const char *kernel_set_unknown_faults_reason(const struct kernel_set *set) {
    return set->capture->lacks_page_faults ? "not all page faults could be recorded"
                                           : kernel_set_untraced_reason(set);
}

static int by_kernel_id(const void *id, const void *kernel) {
    return ORDER(*(const int64_t *)id, (*(struct kernel *const *)kernel)->id);
}

char *kernel_set_short_name(const struct kernel_set *set, int64_t id, const char *name) {
    size_t count = set->kernels_by_id.count;
    struct kernel **found =
        count ? bsearch(&id, set->kernels_by_id.items, count, sizeof *found, by_kernel_id) : NULL;
    return found ? text_copy((*found)->short_name) : kernel_short_name(name);
}

struct shape *kernel_set_shape(const struct kernel_set *set, int64_t id) {
    if (!set->shapes_by_id.count)
        return NULL;
    struct shape wanted, *key = &wanted;
    wanted.id = id;
    struct shape **found =
        bsearch(&key, set->shapes_by_id.items, set->shapes_by_id.count, sizeof key, shapes_by_id);
    return found ? *found : NULL;
}
