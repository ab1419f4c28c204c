#include "reports/kernel_cells.h"

struct column device_column(const struct kernel_set *kernels) {
    return (struct column){"device", "GPU", UNIT_ID,
                           kernels->has_several_devices ? 0 : COLUMN_DETAIL};
}

struct cell cell_kernel(const struct kernel *kernel) {
    return cell_name(kernel->short_name, kernel->name);
}

struct cell cell_sum(double sum, const char *why_unknown) {
    return why_unknown && sum == 0 ? cell_missing(why_unknown) : cell_number(sum);
}

void table_add_shape(struct table *table, const struct shape *shape, double launches,
                     double total_ns) {
    TABLE_ADD_ROW(table, cell_kernel(shape->kernel),
                  cell_number(shape->stats.timed_launches > 0 ? total_ns : NAN),
                  cell_number(launches), cell_text(shape_label(shape).text), cell_number(shape->id),
                  cell_number(shape->device->id), cell_text(site_list_top(&shape->sites)));
}

void table_add_measurement(struct table *table, const struct measurement *measurement) {
    table_add_shape(table, measurement->shape, measurement->launches, measurement->total_ns);
    TABLE_ADD_ROW(table, cell_text(method_words[measurement->method]),
                  cell_number(measurement->launch_id == DB_NULL ? NAN : measurement->launch_id),
                  cell_number(measurement->duration_ns));
}

struct column metric_column(enum metric metric, const char *title, unsigned flags) {
    const struct metric_info *info = &metric_table[metric];
    return (struct column){info->name, title ?: info->title, info->unit,
                           title ? flags : COLUMN_DETAIL};
}

/* Where a value's colour changes. They lie in the order in which it gets worse. */
static const struct {
    double warning, bad;
} alarms[METRIC_COUNT] = {
    [METRIC_LOAD_EFFICIENCY] = {75, 40},   [METRIC_STORE_EFFICIENCY] = {75, 40},
    [METRIC_BANK_CONFLICT_PCT] = {25, 50}, [METRIC_ACTIVE_THREADS] = {24, 16},
    [METRIC_SPILL_BYTES] = {1, INFINITY},
};

/* A stray access, such as a GEMM's one store of a flag, is no cause for alarm. */
static bool is_trifling(const struct quantity *metrics, enum metric metric) {
    if (metric != METRIC_LOAD_EFFICIENCY && metric != METRIC_STORE_EFFICIENCY)
        return false;
    enum metric moved =
        metric == METRIC_LOAD_EFFICIENCY ? METRIC_LOAD_MOVED_BYTES : METRIC_STORE_MOVED_BYTES;
    return percent(metrics[moved].value, metrics[METRIC_L2_BYTES].value) < 1;
}

static enum tone tone_of(const struct quantity *metrics, enum metric metric) {
    double worse = ORDER(alarms[metric].bad, alarms[metric].warning), value = metrics[metric].value;
    if (!((value - alarms[metric].warning) * worse > 0) || is_trifling(metrics, metric))
        return TONE_PLAIN;
    return (value - alarms[metric].bad) * worse > 0 ? TONE_BAD : TONE_WARNING;
}

void table_add_metrics(struct table *table, const struct measurement *measurement) {
    for (size_t at = table_next_column(table); at < table->column_count; at++) {
        enum metric metric = 0;
        while (metric < METRIC_COUNT && metric_table[metric].name != table->columns[at].key)
            metric++;
        if (metric == METRIC_COUNT)
            return;
        TABLE_ADD_ROW(table, cell_with_tone(cell_quantity(measurement->metrics[metric]),
                                            tone_of(measurement->metrics, metric)));
    }
}

void table_add_bound(struct table *table, const struct measurement *measurement) {
    const struct roofline *roofline = &measurement->roofline;
    const struct quantity *metrics = measurement->metrics;
    const char *word = bound_words[roofline->bound];
    if (!word) {
        TABLE_ADD_ROW(table, cell_missing(metrics[METRIC_DRAM_PCT].missing ?: metrics[METRIC_SHARED_PCT].missing ?: metrics[METRIC_ISSUE_PCT].missing));
        return;
    }
    /* The share of the roof does not tell how busy a unit is that the chart leaves out. */
    bool is_off_chart = roofline->busiest_pct != metrics[METRIC_ROOF_PCT].value;
    AUTO_FREE char *brief =
        is_off_chart
            ? text_format("%s (%s %.0f%%)", word, roofline->busiest_unit, roofline->busiest_pct)
            : text_format("%s (%s)", word, roofline->busiest_unit);
    TABLE_ADD_ROW(table, cell_name(roofline->bound == BOUND_LATENCY ? word : brief, word));
}

void section_note_unmeasured(struct section *section, const struct kernel_set *kernels) {
    if (kernels->shapes.count && !kernels->measurements.count)
        section_add_note(section, TONE_PLAIN, "No kernel has counters: %s.",
                         shape_missing_reason(kernels->shapes.items[0]));
}
