/* The run, its kernels and its copies. */
#include "analyzer/timeline.h"
#include "analyzer/transfers.h"
#include "analyzer/unified.h"
#include "reports/kernel_cells.h"
#include "reports/sections.h"

static void add_run(const struct report *report, struct section *section) {
    const struct capture *capture = report->kernels->capture;
    section_add_fact(section, "command", report->brief ? NULL : "Command", UNIT_TEXT,
                     cell_text(capture->command));
    section_add_fact(section, "exit_status", capture->exit_status > 0 ? "Exit status" : NULL,
                     UNIT_ID, cell_number(capture->exit_status));
    section_add_fact(section, "processes", capture->processes > 1 ? "Processes" : NULL, UNIT_COUNT,
                     cell_number(capture->processes));
    section_add_fact(section, "host", NULL, UNIT_TEXT, cell_text(capture->host));
    section_add_fact(section, "gpuprof_version", NULL, UNIT_TEXT,
                     cell_text(capture->gpuprof_version));
    section_add_fact(section, "cupti_version", NULL, UNIT_TEXT, cell_text(capture->cupti_version));
    section_add_fact(section, "driver_version", NULL, UNIT_TEXT,
                     cell_text(capture->driver_version));
    if (!capture->devices.count)
        return;
    const struct kernel_set *kernels = report->kernels;
    const struct device *device =
        kernels->shapes.count ? kernels->shapes.items[0]->device : capture->devices.items;
    AUTO_FREE char *several = text_format("%s, one of %zu", device->name, capture->devices.count);
    section_add_fact(section, "gpu", "GPU", UNIT_TEXT,
                     cell_name(capture->devices.count > 1 ? several : NULL, device->name));
}

static struct cell shown_as(struct cell cell, const char *shown) {
    cell.brief = shown;
    return cell;
}

static struct cell traced(double value, const char *why_not) {
    return why_not ? cell_missing(why_not) : cell_number(value);
}

static struct error *add_totals(const struct report *report, struct section *section) {
    const struct kernel_set *kernels = report->kernels;
    struct time_split split = {0};
    TRY(time_split_load(report->db, &split));
    double wall_ns = kernels->capture->wall_ns, profiler_ns = split.part_ns[TIME_PROFILER];
    AUTO_FREE char *wall =
        text_format("%s, of which the profiler took %s", FORMATTED(UNIT_NS, wall_ns),
                    FORMATTED(UNIT_NS, profiler_ns));
    section_add_fact(section, "wall_ns", "Wall time", UNIT_NS,
                     shown_as(cell_number(wall_ns), profiler_ns > 0 ? wall : NULL));
    section_add_fact(section, "profiler_ns", NULL, UNIT_NS, cell_number(profiler_ns));
    double own_ns = time_split_own_ns(&split);
    AUTO_FREE char *busy =
        text_format("%s, %s of the program's own time", FORMATTED(UNIT_NS, split.busy_ns),
                    FORMATTED(UNIT_PERCENT, percent(split.busy_ns, own_ns)));
    const char *untimed = kernel_set_untimed_reason(kernels);
    bool has_share = split.busy_ns > 0 && own_ns > 0;
    section_add_fact(section, "gpu_busy_ns", "GPU busy", UNIT_NS,
                     shown_as(cell_sum(split.busy_ns, untimed), has_share ? busy : NULL));
    section_add_fact(section, "launches", "Launches", UNIT_COUNT,
                     cell_number(kernels->stats.launches));
    section_add_fact(section, "kernel_ns", NULL, UNIT_NS,
                     cell_sum(kernels->stats.total_ns, kernels->stats.launches > 0
                                                           ? untimed
                                                           : kernel_set_untraced_reason(kernels)));
    return NULL;
}

static struct error *add_page_faults(const struct report *report, struct section *section) {
    struct unified_totals unified = {0};
    TRY(unified_totals_load(report->db, &unified));
    double gpu = unified.traffic.gpu_faults, cpu = unified.traffic.cpu_faults;
    const char *why_not = kernel_set_unknown_faults_reason(report->kernels);
    AUTO_FREE char *sides = text_format("%s on the GPU, %s on the CPU", FORMATTED(UNIT_COUNT, gpu),
                                        FORMATTED(UNIT_COUNT, cpu));
    section_add_fact(section, "page_faults", gpu + cpu > 0 ? "Page faults" : NULL, UNIT_COUNT,
                     shown_as(traced(gpu + cpu, why_not), why_not ? NULL : sides));
    section_add_fact(section, "gpu_page_faults", NULL, UNIT_COUNT, traced(gpu, why_not));
    section_add_fact(section, "cpu_page_faults", NULL, UNIT_COUNT, traced(cpu, why_not));
    return NULL;
}

static void add_kernels(const struct report *report, struct section *section) {
    static const struct column columns[] = {
        {"name", "Kernel", UNIT_TEXT},
        {"short_name", "Short name", UNIT_TEXT, COLUMN_DETAIL},
        {"total_ns", "Time", UNIT_NS},
        {"share_pct", "Share", UNIT_PERCENT, COLUMN_BAR},
        {"launches", "Launches", UNIT_COUNT},
        {"mean_ns", "Mean", UNIT_NS},
        {"stddev_ns", "± σ", UNIT_NS},
        {"site", "Site", UNIT_TEXT, COLUMN_OPTIONAL},
        {"min_ns", "Min", UNIT_NS, COLUMN_DETAIL},
        {"max_ns", "Max", UNIT_NS, COLUMN_OPTIONAL},
        {"shapes", "Shapes", UNIT_COUNT, COLUMN_DETAIL},
    };
    struct table *table = SECTION_ADD_TABLE(section, "kernels", NULL, columns);
    table->row_limit = report_row_limit(report);
    const char *untimed = kernel_set_untraced_reason(report->kernels) ?: "its times were lost";
    VEC_FOREACH (item, &report->kernels->kernels) {
        const struct kernel *kernel = *item;
        const struct launch_stats *stats = &kernel->stats;
        struct cell total = traced(stats->total_ns, stats->timed_launches > 0 ? NULL : untimed);
        bool varies = stats->timed_launches > 1;
        TABLE_ADD_ROW(table, cell_kernel(kernel), cell_text(kernel->short_name), total,
                      cell_number(percent(total.number.value, report->kernels->stats.total_ns)),
                      cell_number(stats->launches), cell_number(stats->mean_ns),
                      cell_number(varies ? stats->stddev_ns : NAN),
                      cell_text(site_list_top(&kernel->sites)), cell_number(stats->min_ns),
                      cell_number(stats->max_ns), cell_number(kernel->shapes.count));
    }
}

static struct error *add_copies(const struct report *report, struct section *section) {
    static const char *const phrases[DIRECTION_COUNT] = {
        [DIRECTION_NONE] = "memset",         [DIRECTION_HTOD] = "host to device",
        [DIRECTION_DTOH] = "device to host", [DIRECTION_DTOD] = "device to device",
        [DIRECTION_HTOH] = "host to host",   [DIRECTION_PEER] = "peer to peer",
    };
    static const struct column columns[] = {
        {"direction", "Copy", UNIT_TEXT}, {"pageable", "Pageable", UNIT_COUNT, COLUMN_DETAIL},
        {"total_ns", "Time", UNIT_NS},    {"count", "Count", UNIT_COUNT},
        {"bytes", "Bytes", UNIT_BYTES},   {"bytes_per_s", "Bandwidth", UNIT_BYTES_PER_S},
    };
    struct table *table = SECTION_ADD_TABLE(section, "copies", NULL, columns);
    transfer_kinds kinds = {0};
    struct error *error = transfer_kinds_load(report->db, &kinds);
    VEC_FOREACH (kind, &kinds) {
        AUTO_FREE char *phrase =
            text_format("%s%s", phrases[kind->direction], kind->pageable ? ", pageable" : "");
        TABLE_ADD_ROW(table, cell_name(phrase, direction_words[kind->direction] ?: phrase),
                      cell_number(kind->pageable),
                      cell_sum(kind->total_ns, kernel_set_untimed_reason(report->kernels)),
                      cell_number(kind->transfers), cell_number(kind->bytes),
                      cell_number(kind->bytes_per_s));
    }
    VEC_FREE(&kinds);
    return error;
}

struct error *section_summary(const struct report *report, struct section *section) {
    add_run(report, section);
    TRY(add_totals(report, section));
    TRY(add_page_faults(report, section));
    add_kernels(report, section);
    return kernel_set_untraced_reason(report->kernels) ? NULL : add_copies(report, section);
}
