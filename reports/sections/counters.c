/* The three reports at a glance, and the kernels that they leave out. */
#include "analyzer/coverage.h"
#include "reports/kernel_cells.h"
#include "reports/sections.h"

static void add_measured(const struct report *report, struct section *section) {
    const struct column columns[] = {
        MEASUREMENT_COLUMNS(report->kernels),
        metric_column(METRIC_ACHIEVED_OCCUPANCY, "Achieved occupancy", 0),
        metric_column(METRIC_LOAD_EFFICIENCY, "Loads used", 0),
        metric_column(METRIC_STORE_EFFICIENCY, "Stores used", 0),
        metric_column(METRIC_ROOF_PCT, "Share of roof", COLUMN_BAR),
        {"bound", "Bound", UNIT_TEXT},
    };
    struct table *table = SECTION_ADD_TABLE(section, "measured", NULL, columns);
    table->row_limit = report_row_limit(report);
    VEC_FOREACH (measurement, &report->kernels->measurements) {
        table_add_measurement(table, *measurement);
        table_add_metrics(table, *measurement);
        table_add_bound(table, *measurement);
    }
}

static void add_skipped(const struct report *report, struct section *section,
                        const struct coverage *coverage) {
    const struct column columns[] = {SHAPE_COLUMNS(report->kernels),
                                     {"reason", "Reason", UNIT_TEXT, COLUMN_PROSE}};
    struct table *table = SECTION_ADD_TABLE(section, "skipped", "Not measured", columns);
    /* Where one reason covers every kernel, its note says all. */
    bool is_plain = !report->kernels->measurements.count && coverage->reasons.count == 1;
    table->row_limit = report->brief || is_plain ? TABLE_DETAIL : report_row_limit(report) / 2;
    VEC_FOREACH (part, &coverage->shapes) {
        table_add_shape(table, part->shape, part->launches, part->total_ns);
        TABLE_ADD_ROW(table, cell_text(part->reason));
    }
}

static void add_reasons(const struct report *report, struct section *section,
                        const struct coverage *coverage) {
    const struct kernel_set *kernels = report->kernels;
    VEC_FOREACH (sum, &coverage->reasons) {
        double pct = percent(sum->total_ns, kernels->stats.total_ns);
        if (!kernels->measurements.count && coverage->reasons.count == 1)
            section_note_unmeasured(section, kernels);
        else if (pct >= 1)
            section_add_note(
                section, TONE_PLAIN, "%s of kernel time, led by %s, has no counters: %s.",
                FORMATTED(UNIT_PERCENT, pct), sum->shape->kernel->short_name, sum->reason);
    }
    if (coverage->wants_sampling)
        section_add_note(section, TONE_WARNING,
                         "Sampling can measure such kernels without stopping them: "
                         "`gpuprof run --counters sampled -- %s`",
                         kernels->capture->command ?: "PROGRAM");
}

struct error *section_counters(const struct report *report, struct section *section) {
    const struct kernel_set *kernels = report->kernels;
    if (!kernels->shapes.count)
        return NULL;
    CLEANUP(coverage_release) struct coverage coverage = coverage_of(kernels);
    section_add_fact(section, "mode", NULL, UNIT_TEXT, cell_text(kernels->capture->counters));
    section_add_fact(section, "measured_pct", NULL, UNIT_PERCENT,
                     cell_number(coverage.measured_pct));
    add_measured(report, section);
    add_skipped(report, section, &coverage);
    if (kernels->measurements.count && coverage.shapes.count && !isnan(coverage.measured_pct))
        section_add_note(section, TONE_PLAIN, "Counters stand for %s of kernel time.",
                         FORMATTED(UNIT_PERCENT, coverage.measured_pct));
    add_reasons(report, section, &coverage);
    return NULL;
}
