/* NVTX ranges, with the GPU work that they launched. */
#include "analyzer/ranges.h"
#include "reports/sections.h"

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
    VEC_FOREACH (node, &ranges.nodes) {
        const struct range_work *work = &node->work;
        bool untimed = work->launches && !work->kernel_ns;
        struct cell no_times = cell_missing("its kernels have no times");
        static const char dots[] = ". . . . . . . . . . . . ";
        AUTO_FREE char *indented =
            text_format("%.*s%s", 2 * (int)fmin(node->depth, sizeof dots), dots, node->name);
        TABLE_ADD_ROW(
            table, cell_name(indented, node->name), cell_number(node->path_id),
            cell_number(node->parent_id ?: NAN), cell_number(work->ranges),
            cell_number(work->host_ns), untimed ? no_times : cell_number(work->gpu_span_ns),
            untimed ? no_times : cell_number(work->kernel_ns), cell_number(work->launches),
            cell_number(work->copy_ns), cell_number(work->copy_bytes), cell_number(work->syncs),
            cell_number(work->copies), cell_number(work->memsets), cell_number(work->memset_ns),
            cell_number(work->allocations));
    }
    if (ranges.path_count > RANGES_LISTED)
        section_add_note(section, TONE_PLAIN,
                         "Only the first %s of %s nestings are listed. The table "
                         "`range_name_totals` has every name.",
                         FORMATTED(UNIT_COUNT, RANGES_LISTED),
                         FORMATTED(UNIT_COUNT, ranges.path_count));
    return NULL;
}
