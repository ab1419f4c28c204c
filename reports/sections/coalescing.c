/* How well each kernel uses the bytes that it moves, its caches and its warps. */
#include "reports/kernel_cells.h"
#include "reports/sections.h"

static void fill(const struct report *report, struct table *table) {
    table->row_limit = report_row_limit(report);
    VEC_FOREACH (measurement, &report->kernels->measurements) {
        table_add_measurement(table, *measurement);
        table_add_metrics(table, *measurement);
    }
}

struct error *section_coalescing(const struct report *report, struct section *section) {
    if (!report->kernels->shapes.count)
        return NULL;
    section_note_unmeasured(section, report->kernels);
    const struct column global[] = {
        MEASUREMENT_COLUMNS(report->kernels),
        metric_column(METRIC_LOAD_SECTORS_PER_REQUEST, "Sectors a load", 0),
        metric_column(METRIC_LOAD_EFFICIENCY, "Loads used", COLUMN_BAR),
        metric_column(METRIC_STORE_SECTORS_PER_REQUEST, "Sectors a store", 0),
        metric_column(METRIC_STORE_EFFICIENCY, "Stores used", COLUMN_BAR),
        metric_column(METRIC_LOAD_USED_BYTES, NULL, 0),
        metric_column(METRIC_LOAD_MOVED_BYTES, NULL, 0),
        metric_column(METRIC_STORE_USED_BYTES, NULL, 0),
        metric_column(METRIC_STORE_MOVED_BYTES, NULL, 0),
    };
    fill(report, SECTION_ADD_TABLE(section, "kernels", NULL, global));

    const struct column on_chip[] = {
        MEASUREMENT_COLUMNS(report->kernels),
        metric_column(METRIC_L1_HIT, "L1 hits", 0),
        metric_column(METRIC_L2_HIT, "L2 hits", 0),
        metric_column(METRIC_BANK_CONFLICTS, "Bank conflicts", 0),
        metric_column(METRIC_BANK_CONFLICT_PCT, "Conflict share", COLUMN_OPTIONAL),
        metric_column(METRIC_ACTIVE_THREADS, "Threads a warp", 0),
        metric_column(METRIC_SPILL_BYTES, "Spill traffic", 0),
        metric_column(METRIC_L1_BYTES, NULL, 0),
    };
    fill(report, SECTION_ADD_TABLE(section, "on_chip", "Caches, banks and warps", on_chip));
    return NULL;
}
