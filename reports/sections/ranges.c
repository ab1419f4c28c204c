/* NVTX ranges, with the GPU work that they launched. */
#include "analyzer/ranges.h"
#include "reports/kernel_cells.h"
#include "reports/sections.h"

static void add_row(struct table *table, const struct range_node *node, const char *untraced) {
    const struct range_work *work = &node->work;
    /* A range is recorded as it ends, but the work inside it as that is launched. */
    const char *unended = work->ranges ? NULL : "its end was not recorded";
    const char *untimed = untraced ?: "its GPU work has no times";
    const char *unspanned = work->launches || work->copies || work->memsets ? untimed : untraced;
    static const char dots[] = ". . . . . . . . . . . . ";
    AUTO_FREE char *indented =
        text_format("%.*s%s", 2 * (int)fmin(node->depth, sizeof dots), dots, node->name);
    TABLE_ADD_ROW(
        table, cell_name(indented, node->name), cell_number(node->path_id),
        cell_number(node->parent_id ?: NAN), cell_sum(work->ranges, unended),
        cell_sum(work->host_ns, unended), cell_sum(work->gpu_span_ns, unended ?: unspanned),
        cell_sum(work->kernel_ns, work->launches ? untimed : NULL), cell_number(work->launches),
        cell_sum(work->copy_ns, work->copies ? untimed : untraced),
        cell_sum(work->copy_bytes, untraced), cell_number(work->syncs),
        cell_sum(work->copies, untraced), cell_sum(work->memsets, untraced),
        cell_sum(work->memset_ns, work->memsets ? untimed : untraced),
        cell_number(work->allocations));
}

struct error *section_ranges(const struct report *report, struct section *section) {
    static const struct column columns[] = {
        {"name", "Range", UNIT_TEXT},
        {"path_id", "Path", UNIT_ID, COLUMN_DETAIL},
        {"parent_id", "Parent", UNIT_ID, COLUMN_DETAIL},
        {"ranges", "Count", UNIT_COUNT},
        {"host_ns", "Host time", UNIT_NS},
        {"gpu_span_ns", "GPU span", UNIT_NS},
        {"kernel_ns", "Kernels", UNIT_NS},
        {"launches", "Launches", UNIT_COUNT},
        {"copy_ns", "Copies", UNIT_NS, COLUMN_OPTIONAL},
        {"copy_bytes", "Copied", UNIT_BYTES, COLUMN_OPTIONAL},
        {"syncs", "Syncs", UNIT_COUNT, COLUMN_OPTIONAL},
        {"copies", "Copy count", UNIT_COUNT, COLUMN_DETAIL},
        {"memsets", "Memsets", UNIT_COUNT, COLUMN_DETAIL},
        {"memset_ns", "Memset time", UNIT_NS, COLUMN_DETAIL},
        {"allocations", "Allocations", UNIT_COUNT, COLUMN_DETAIL},
    };
    CLEANUP(ranges_clear) struct ranges ranges = {0};
    TRY(ranges_load(report->db, &ranges));
    if (!ranges.nodes.count)
        return NULL;
    struct table *table = SECTION_ADD_TABLE(section, "ranges", NULL, columns);
    table->row_limit = 2 * report_row_limit(report);
    VEC_FOREACH (node, &ranges.nodes)
        add_row(table, node, kernel_set_untraced_reason(report->kernels));
    if (ranges.path_count > RANGES_LISTED)
        section_add_note(section, TONE_PLAIN,
                         "Only the first %s of %s nestings are listed. The table "
                         "`range_name_totals` has every name.",
                         FORMATTED(UNIT_COUNT, RANGES_LISTED),
                         FORMATTED(UNIT_COUNT, ranges.path_count));
    return NULL;
}
