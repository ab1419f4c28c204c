/* What analyzer/kernels.h says of a single shape. */
#include <inttypes.h>

#include "analyzer/kernels.h"

static double volume(const int64_t size[3]) {
    return (double)size[0] * (double)size[1] * (double)size[2];
}

double shape_blocks(const struct shape *shape) {
    return volume(shape->grid);
}

double shape_block_threads(const struct shape *shape) {
    return volume(shape->block);
}

double shape_cluster_blocks(const struct shape *shape) {
    return volume(shape->cluster);
}

int64_t shape_shared_bytes(const struct shape *shape) {
    return shape->static_shared_bytes + shape->dynamic_shared_bytes;
}

struct label dimensions_label(const int64_t size[3]) {
    struct label label;
    if (size[2] > 1)
        snprintf(label.text, sizeof label.text, "(%" PRId64 ",%" PRId64 ",%" PRId64 ")", size[0],
                 size[1], size[2]);
    else if (size[1] > 1)
        snprintf(label.text, sizeof label.text, "(%" PRId64 ",%" PRId64 ")", size[0], size[1]);
    else
        snprintf(label.text, sizeof label.text, "%" PRId64, size[0]);
    return label;
}

struct label shape_label(const struct shape *shape) {
    struct label label, shared = unit_format(UNIT_ID, shape->dynamic_shared_bytes);
    bool has_shared = shape->dynamic_shared_bytes > 0;
    snprintf(label.text, sizeof label.text, "<<<%.30s, %.20s%s%.10s>>>",
             dimensions_label(shape->grid).text, dimensions_label(shape->block).text,
             has_shared ? ", " : "", has_shared ? shared.text : "");
    return label;
}

const char *site_list_top(const site_list *sites) {
    VEC_FOREACH (site, sites)
        if (site->text)
            return site->text;
    return NULL;
}

struct quantity shape_metric(const struct shape *shape, enum metric metric) {
    if (metric == METRIC_THEORETICAL_OCCUPANCY) {
        double pct = shape->occupancy.theoretical_pct;
        return (struct quantity){pct, 0, METHOD_COMPUTED, isnan(pct) ? OCCUPANCY_UNKNOWN : NULL};
    }
    if (shape->measurements.count)
        return shape->measurements.items[0]->metrics[metric];
    return (struct quantity){NAN, .missing = shape_missing_reason(shape)};
}

const char *shape_missing_reason(const struct shape *shape) {
    return shape->skip_reason ?: "not measured";
}
