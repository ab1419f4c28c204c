/* Kernels, with their shapes, measurements, durations and occupancy curves. */
#include "analyzer/durations.h"
#include "reports/html/parts.h"

/* Of a kernel's shapes without counters, and of its sites, those with most GPU time are kept. */
#define MOST_SHAPES 100
#define MOST_SITES 50

static void put_stats(json_t *object, const struct launch_stats *stats) {
    PUT_MEMBER(object, stats, launches);
    PUT(object, "total_ns", stats->launches && !stats->timed_launches ? NAN : stats->total_ns);
    PUT_MEMBER(object, stats, min_ns);
    PUT_MEMBER(object, stats, max_ns);
    PUT_MEMBER(object, stats, mean_ns);
    PUT_MEMBER(object, stats, stddev_ns);
}

/* A capture may have thousands of measurements, so most metrics are just their value, or the reason
 * that they have none. */
static json_t *quantity_to_json(struct quantity quantity, enum method usual) {
    if (!quantity_known(quantity))
        return json_from_text(quantity.missing);
    if (quantity.method == usual && !(quantity.error > 0))
        return json_from_number(quantity.value);
    json_t *object = must(json_object());
    PUT_MEMBER(object, &quantity, value);
    PUT_MEMBER(object, &quantity, error);
    PUT(object, "method", method_words[quantity.method]);
    return object;
}

static void put_measurement(json_t *object, const struct measurement *measurement) {
    const struct roofline *roofline = &measurement->roofline;
    PUT(object, "method", method_words[measurement->method]);
    PUT_MEMBER(object, measurement, id);
    PUT_MEMBER(object, measurement, duration_ns);
    PUT_MEMBER(object, measurement, launches);
    PUT_MEMBER(object, measurement, total_ns);
    PUT(object, "bound", bound_words[roofline->bound]);
    PUT_MEMBER(object, roofline, flop_rate);
    PUT_MEMBER(object, roofline, intensity);
    PUT_MEMBER(object, roofline, l2_intensity);
    PUT_MEMBER(object, roofline, is_upper_bound);
    PUT_MEMBER(object, roofline, busiest_unit);
    PUT_MEMBER(object, roofline, busiest_pct);
    json_t *metrics = put_array(object, "metrics");
    for (int i = 0; i < METRIC_COUNT; i++)
        APPEND(metrics, quantity_to_json(measurement->metrics[i], measurement->method));
}

static struct label curves_key(const struct occupancy *occupancy) {
    return unit_format(UNIT_ID, (double)occupancy->curves_id);
}

static void put_occupancy(json_t *object, const struct occupancy *occupancy) {
    AUTO_FREE char *advice = occupancy_advice(occupancy);
    PUT_MEMBER(object, occupancy, theoretical_pct);
    PUT_MEMBER(object, occupancy, blocks_per_sm);
    PUT_MEMBER(object, occupancy, waves);
    PUT_MEMBER(object, occupancy, tail_pct);
    PUT(object, "curves_key", curves_key(occupancy).text);
    PUT(object, "limiter", limiter_words[occupancy->limiter]);
    PUT(object, "advice", advice);
}

static struct error *put_curves(json_t *all, sqlite3 *db, const struct occupancy *occupancy) {
    struct label id = curves_key(occupancy);
    if (json_object_get(all, id.text))
        return NULL;
    CLEANUP(occupancy_curves_release) struct occupancy_curves curves = {0};
    TRY(occupancy_curves_load(db, occupancy, &curves));
    json_t *object = put_object(all, id.text);
    for (int knob = 0; knob < KNOB_COUNT; knob++) {
        json_t *curve = put_object(object, knob_words[knob]);
        json_t *settings = put_array(curve, "settings"), *values = put_array(curve, "values");
        VEC_FOREACH (point, &curves.points[knob]) {
            APPEND(settings, point->setting);
            APPEND(values, point->pct);
        }
    }
    return NULL;
}

static void put_shape(json_t *object, const struct shape *shape) {
    PUT_MEMBER(object, shape, id);
    PUT(object, "label", shape_label(shape).text);
    PUT(object, "device", shape->device->id);
    PUT(object, "block_size", shape_block_threads(shape));
    PUT(object, "shared_bytes",
        (double)shape->static_shared_bytes + (double)shape->dynamic_shared_bytes);
    PUT_MEMBER(object, shape, registers);
    PUT_MEMBER(object, shape, local_bytes);
    put_stats(object, &shape->stats);
    if (!shape->measurements.count)
        PUT(object, "missing", shape_missing_reason(shape));
    if (!isnan(shape->occupancy.theoretical_pct))
        put_occupancy(put_object(object, "occupancy"), &shape->occupancy);
    json_t *measurements = put_array(object, "measurements");
    VEC_FOREACH (measurement, &shape->measurements)
        put_measurement(append_object(measurements), *measurement);
}

static struct error *put_kernel(json_t *object, json_t *curves, sqlite3 *db,
                                const struct kernel *kernel) {
    PUT_MEMBER(object, kernel, id);
    PUT_MEMBER(object, kernel, name);
    PUT_MEMBER(object, kernel, short_name);
    put_stats(object, &kernel->stats);
    PUT(object, "site_count", kernel->sites.count);
    json_t *sites = put_array(object, "sites");
    for (size_t i = 0; i < kernel->sites.count && i < MOST_SITES; i++) {
        json_t *site = append_object(sites);
        PUT_MEMBER(site, &kernel->sites.items[i], stack_id);
        PUT_MEMBER(site, &kernel->sites.items[i], launches);
        PUT(site, "total_ns", kernel->stats.timed_launches ? kernel->sites.items[i].total_ns : NAN);
    }
    PUT(object, "shape_count", kernel->shapes.count);
    json_t *shapes = put_array(object, "shapes");
    for (size_t i = 0; i < kernel->shapes.count; i++) {
        const struct shape *shape = kernel->shapes.items[i];
        if (i >= MOST_SHAPES && !shape->measurements.count)
            continue;
        put_shape(append_object(shapes), shape);
        if (!isnan(shape->occupancy.theoretical_pct))
            TRY(put_curves(curves, db, &shape->occupancy));
    }
    return NULL;
}

/* For each function's id, a flat list of low_ns, high_ns and launches. */
static struct error *put_durations(json_t *all, sqlite3 *db) {
    struct durations durations = {0};
    struct error *error = durations_load(db, &durations);
    json_t *list = NULL;
    VEC_FOREACH (bucket, &durations.buckets) {
        if (!list || bucket->function_id != bucket[-1].function_id)
            list = put_array(all, FORMATTED(UNIT_ID, (double)bucket->function_id));
        APPEND(list, bucket->low_ns);
        APPEND(list, bucket->high_ns);
        APPEND(list, bucket->launches);
    }
    VEC_FREE(&durations.buckets);
    return error;
}

struct error *put_kernels(json_t *page, const struct report *report, FILE *out) {
    const struct kernel_set *set = report->kernels;
    json_t *metrics = put_object(page, "metrics");
    for (int i = 0; i < METRIC_COUNT; i++) {
        const struct metric_info *info = &metric_table[i];
        json_t *object = put_object(metrics, info->name);
        PUT(object, "index", i);
        PUT_MEMBER(object, info, title);
        PUT_MEMBER(object, info, explanation);
        PUT(object, "formula", info->formula_text);
        PUT(object, "unit", unit_names[info->unit]);
    }
    json_t *totals = put_object(page, "totals");
    put_stats(totals, &set->stats);
    PUT_MEMBER(totals, set, measured_ns);
    json_t *curves = put_object(page, "curves");
    LIST_BLOCK(kernels, "kernels", out);
    VEC_FOREACH (kernel, &set->kernels)
        TRY(put_kernel(list_block_next(kernels), curves, report->db, *kernel));
    return put_durations(put_object(page, "durations"), report->db);
}
