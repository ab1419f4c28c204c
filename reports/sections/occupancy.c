/* How full each kernel keeps the SMs, what limits it, and what would raise it. */
#include "reports/kernel_cells.h"
#include "reports/sections.h"

static void add_row(const struct report *report, struct table *table, const struct shape *shape) {
    const struct occupancy *occupancy = &shape->occupancy;
    bool known = !isnan(occupancy->theoretical_pct);
    struct quantity achieved = shape_metric(shape, METRIC_ACHIEVED_OCCUPANCY);
    table_add_shape(table, shape, shape->stats.launches, shape->stats.total_ns);
    TABLE_ADD_ROW(table, cell_quantity(shape_metric(shape, METRIC_THEORETICAL_OCCUPANCY)),
                  cell_quantity(achieved), cell_text(method_words[achieved.method]),
                  cell_text(known ? limiter_words[occupancy->limiter] : NULL),
                  cell_number(occupancy->waves), cell_number(occupancy->tail_pct),
                  cell_number(shape->registers), cell_number(shape_shared_bytes(shape)),
                  cell_number(shape_block_threads(shape)), cell_number(shape_blocks(shape)),
                  cell_number(shape_cluster_blocks(shape) ?: NAN),
                  cell_number(known ? occupancy->blocks_per_sm : NAN),
                  cell_number(shape->shared_config_bytes ?: NAN), cell_number(occupancy->grid_pct));
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++) {
        struct occupancy_point better = occupancy->better[knob];
        TABLE_ADD_ROW(table, cell_number(isnan(better.pct) ? NAN : better.setting),
                      cell_number(better.pct));
    }
    /* More warps cannot speed up a kernel that is bound already, so the overview spares that. */
    enum bound bound =
        shape->measurements.count ? shape->measurements.items[0]->roofline.bound : BOUND_UNKNOWN;
    bool is_moot =
        report->for_people && !report->by_name && (bound == BOUND_MEMORY || bound == BOUND_COMPUTE);
    AUTO_FREE char *advice = is_moot ? NULL : occupancy_advice(occupancy);
    TABLE_ADD_ROW(table, cell_text(advice));
}

struct error *section_occupancy(const struct report *report, struct section *section) {
    if (!report->kernels->shapes.count)
        return NULL;
    const struct column columns[] = {
        SHAPE_COLUMNS(report->kernels),
        metric_column(METRIC_THEORETICAL_OCCUPANCY, "Theory", 0),
        metric_column(METRIC_ACHIEVED_OCCUPANCY, "Achieved", COLUMN_BAR),
        {"method", "Method", UNIT_TEXT, COLUMN_DETAIL},
        {"limiter", "Limiter", UNIT_TEXT},
        {"waves", "Waves", UNIT_NUMBER},
        {"tail_pct", "Tail", UNIT_PERCENT},
        {"registers", "Regs", UNIT_COUNT, COLUMN_OPTIONAL},
        {"shared_bytes", "Shared", UNIT_BYTES, COLUMN_OPTIONAL},
        {"block_size", "Block size", UNIT_COUNT, COLUMN_DETAIL},
        {"blocks", "Blocks", UNIT_COUNT, COLUMN_DETAIL},
        {"cluster_blocks", "Blocks a cluster", UNIT_COUNT, COLUMN_DETAIL},
        {"blocks_per_sm", "Blocks an SM", UNIT_COUNT, COLUMN_DETAIL},
        {"carveout_bytes", "Carve-out", UNIT_BYTES, COLUMN_DETAIL},
        {"grid_limit_pct", "Most with this grid", UNIT_PERCENT, COLUMN_DETAIL},
        {"better_block_size", "Better block size", UNIT_COUNT, COLUMN_DETAIL},
        {"better_block_size_pct", "With that size", UNIT_PERCENT, COLUMN_DETAIL},
        {"better_registers", "Better registers", UNIT_COUNT, COLUMN_DETAIL},
        {"better_registers_pct", "With those registers", UNIT_PERCENT, COLUMN_DETAIL},
        {"better_shared_bytes", "Better shared memory", UNIT_BYTES, COLUMN_DETAIL},
        {"better_shared_bytes_pct", "With that memory", UNIT_PERCENT, COLUMN_DETAIL},
        {"advice", "To raise it", UNIT_TEXT, COLUMN_PROSE},
    };
    struct table *table = SECTION_ADD_TABLE(section, "kernels", NULL, columns);
    table->row_limit = report_row_limit(report);
    VEC_FOREACH (shape, &report->kernels->shapes)
        add_row(report, table, *shape);
    return NULL;
}
