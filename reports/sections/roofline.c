/* Each kernel's arithmetic against its traffic, under the device's ceilings. */
#include "reports/kernel_cells.h"
#include "reports/sections.h"

/* A number of the kernel's point, which samples can only bound. */
static void add_point(struct table *table, const struct measurement *measurement,
                      enum metric metric, double bound) {
    struct cell cell = cell_quantity(measurement->metrics[metric]);
    AUTO_FREE char *at_most = text_format("≤ %s", FORMATTED(metric_table[metric].unit, bound));
    if (measurement->roofline.is_upper_bound && !isnan(bound))
        cell.brief = at_most;
    TABLE_ADD_ROW(table, cell);
}

static void add_kernels(const struct report *report, struct section *section) {
    const struct column columns[] = {
        MEASUREMENT_COLUMNS(report->kernels),
        {"bound", "Bound", UNIT_TEXT},
        metric_column(METRIC_ROOF_PCT, "Share of roof", COLUMN_BAR),
        {"busiest_unit", "Busiest unit", UNIT_TEXT, COLUMN_DETAIL},
        {"busiest_pct", "Its use", UNIT_PERCENT, COLUMN_DETAIL},
        {"precision", "Precision", UNIT_TEXT, COLUMN_DETAIL},
        {"max_flops_per_s", "Most arithmetic", UNIT_FLOPS_PER_S, COLUMN_DETAIL},
        metric_column(METRIC_INTENSITY, "FLOP a byte", 0),
        metric_column(METRIC_FLOP_RATE, "Arithmetic", 0),
        metric_column(METRIC_DRAM_RATE, "DRAM", COLUMN_OPTIONAL),
        metric_column(METRIC_L2_RATE, "L2", COLUMN_OPTIONAL),
#define DETAIL(metric) metric_column(METRIC_##metric, NULL, 0)
        DETAIL(L2_INTENSITY),
        DETAIL(FLOPS),
        DETAIL(FLOPS_FP16),
        DETAIL(FLOPS_FP32),
        DETAIL(FLOPS_FP64),
        DETAIL(FLOPS_TENSOR),
        DETAIL(DRAM_READ_BYTES),
        DETAIL(DRAM_WRITE_BYTES),
        DETAIL(L2_BYTES),
        DETAIL(COMPUTE_PCT),
        DETAIL(DRAM_PCT),
        DETAIL(L2_PCT),
#undef DETAIL
    };
    struct table *table = SECTION_ADD_TABLE(section, "kernels", NULL, columns);
    table->row_limit = report_row_limit(report);
    VEC_FOREACH (item, &report->kernels->measurements) {
        const struct measurement *measurement = *item;
        const struct roofline *roofline = &measurement->roofline;
        table_add_measurement(table, measurement);
        table_add_bound(table, measurement);
        table_add_metrics(table, measurement);
        TABLE_ADD_ROW(table, cell_text(roofline->busiest_unit), cell_number(roofline->busiest_pct),
                      cell_text(roofline->flop_rate > 0 ? ceiling_keys[roofline->precision] : NULL),
                      cell_number(roofline->is_upper_bound ? roofline->flop_rate : NAN));
        add_point(table, measurement, METRIC_INTENSITY, roofline->intensity);
        add_point(table, measurement, METRIC_FLOP_RATE, roofline->flop_rate);
        table_add_metrics(table, measurement);
    }
}

static void add_ceilings(const struct report *report, struct section *section) {
    static const struct column columns[] = {
        {"ceiling", "Ceiling", UNIT_TEXT},
        {"per_s", "Peak", UNIT_NUMBER},
        {"ridge", "FLOP a byte to reach it", UNIT_FLOPS_PER_BYTE},
        {"device", "Device", UNIT_ID},
    };
    const struct capture *capture = report->kernels->capture;
    struct table *table = SECTION_ADD_TABLE(section, "ceilings", NULL, columns);
    table->row_limit = report_row_limit(report) + CEILING_COUNT;
    table->columns[COUNT_OF(columns) - 1].flags = capture->devices.count > 1 ? 0 : COLUMN_DETAIL;
    VEC_FOREACH (device, &capture->devices) {
        double rates[CEILING_COUNT];
        roofline_device_ceilings(report->kernels, device, rates);
        for (enum ceiling ceiling = 0; ceiling < CEILING_COUNT; ceiling++) {
            bool is_compute = ceiling >= CEILING_FIRST_COMPUTE;
            if (isnan(rates[ceiling]))
                continue;
            TABLE_ADD_ROW(
                table, cell_name(ceiling_titles[ceiling], ceiling_keys[ceiling]),
                cell_with_unit(cell_number(rates[ceiling]),
                               is_compute ? UNIT_FLOPS_PER_S : UNIT_BYTES_PER_S),
                cell_number(is_compute ? ratio(rates[ceiling], rates[CEILING_DRAM]) : NAN),
                cell_number(device->id));
        }
    }
}

struct error *section_roofline(const struct report *report, struct section *section) {
    if (!report->kernels->shapes.count)
        return NULL;
    section_note_unmeasured(section, report->kernels);
    add_kernels(report, section);
    add_ceilings(report, section);
    return NULL;
}
