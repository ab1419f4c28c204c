/* Where the wall time went, the causes of idling, and launch latency. */
#include "analyzer/timeline.h"
#include "reports/sections.h"

static void add_parts(struct section *section, const struct time_split *whole) {
    static const struct column columns[] = {
        {"part", "Wall time", UNIT_TEXT},
        {"total_ns", "Time", UNIT_NS},
        {"share_pct", "Share", UNIT_PERCENT, COLUMN_BAR},
    };
    static const enum time_part order[TIME_PART_COUNT] = {
        TIME_STARTUP, TIME_KERNELS,  TIME_COPIES,   TIME_OVERLAP,       TIME_MIGRATIONS,
        TIME_IDLE,    TIME_SHUTDOWN, TIME_PROFILER, TIME_NOT_RECORDING, TIME_LOST,
    };
    struct table *table = SECTION_ADD_TABLE(section, "parts", NULL, columns);
    for (const enum time_part *part = order; part < order + TIME_PART_COUNT; part++)
        if (whole->part_ns[*part] ||
            (*part != TIME_MIGRATIONS && *part != TIME_NOT_RECORDING && *part != TIME_LOST))
            TABLE_ADD_ROW(table, cell_name(time_part_labels[*part], time_part_keys[*part]),
                          cell_number(whole->part_ns[*part]),
                          cell_number(percent(whole->part_ns[*part], whole->wall_ns)));
}

static struct cell cell_cause(enum idle_cause cause) {
    return cell_name(idle_cause_labels[cause], idle_cause_keys[cause]);
}

static void add_causes(struct section *section, const struct time_split *whole) {
    static const struct column columns[] = {
        {"cause", "Idle because of", UNIT_TEXT},
        {"total_ns", "Time", UNIT_NS},
        {"share_pct", "Share", UNIT_PERCENT, COLUMN_BAR},
        {"gaps", "Gaps", UNIT_COUNT},
    };
    struct table *table = SECTION_ADD_TABLE(section, "idle_causes", NULL, columns);
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        if (whole->idle_gaps[cause])
            TABLE_ADD_ROW(table, cell_cause(cause), cell_number(whole->idle_ns[cause]),
                          cell_number(percent(whole->idle_ns[cause], whole->part_ns[TIME_IDLE])),
                          cell_number(whole->idle_gaps[cause]));
}

static void add_devices(const struct report *report, struct section *section,
                        const struct timeline *timeline) {
    static const struct column columns[] = {{"device", "GPU", UNIT_ID},
                                            {"busy_pct", "Busy", UNIT_PERCENT, COLUMN_BAR},
#define X(id, key, label)       \
    {key "_ns", label, UNIT_NS, \
     TIME_##id <= TIME_COPIES || TIME_##id == TIME_IDLE ? 0 : COLUMN_DETAIL},
                                            TIME_PARTS(X)
#undef X
    };
    struct table *table = SECTION_ADD_TABLE(section, "devices", NULL, columns);
    table->row_limit = timeline->devices.count > 1 ? report_row_limit(report) : TABLE_DETAIL;
    VEC_FOREACH (split, &timeline->devices) {
        TABLE_ADD_ROW(table, cell_number(split->device),
                      cell_number(percent(split->busy_ns, split->wall_ns)));
        for (enum time_part part = 0; part < TIME_PART_COUNT; part++)
            TABLE_ADD_ROW(table, cell_number(split->part_ns[part]));
    }
}

static void add_gaps(const struct report *report, struct section *section,
                     const struct timeline *timeline) {
    const struct column columns[] = {
        {"idle_ns", "Idle", UNIT_NS},
        {"start_ns", "At", UNIT_NS},
        {"duration_ns", "Gap", UNIT_NS, COLUMN_DETAIL},
        {"device", "GPU", UNIT_ID, timeline->devices.count > 1 ? 0 : COLUMN_DETAIL},
        {"cause", "Cause", UNIT_TEXT},
        {"site", "In or before the call at", UNIT_TEXT},
    };
    struct table *table = SECTION_ADD_TABLE(section, "gaps", "Longest gaps", columns);
    table->row_limit = report_row_limit(report);
    VEC_FOREACH (gap, &timeline->gaps)
        TABLE_ADD_ROW(table, cell_number(gap->idle_ns), cell_number(gap->start_ns),
                      cell_number(gap->duration_ns), cell_number(gap->device),
                      cell_cause(gap->cause), cell_text(gap->site));
    if (timeline->gap_count > TIMELINE_GAPS)
        section_add_note(
            section, TONE_PLAIN,
            "The capture keeps only the longest %s of %s gaps. The totals count them all.",
            FORMATTED(UNIT_COUNT, TIMELINE_GAPS), FORMATTED(UNIT_COUNT, timeline->gap_count));
}

static void add_latencies(const struct report *report, struct section *section,
                          const struct timeline *timeline) {
    static const struct column columns[] = {
        {"name", "Kernel", UNIT_TEXT}, {"launches", "Launches", UNIT_COUNT},
        {"mean_ns", "Mean", UNIT_NS},  {"min_ns", "Min", UNIT_NS},
        {"max_ns", "Max", UNIT_NS},
    };
    struct table *table = SECTION_ADD_TABLE(
        section, "latencies", "From launch call to start, time in the queue included", columns);
    table->row_limit = report_row_limit(report);
    VEC_FOREACH (latency, &timeline->latencies) {
        AUTO_FREE char *name =
            kernel_set_short_name(report->kernels, latency->function_id, latency->name);
        TABLE_ADD_ROW(table, cell_name(name, latency->name), cell_number(latency->launches),
                      cell_number(latency->mean_ns), cell_number(latency->min_ns),
                      cell_number(latency->max_ns));
    }
}

struct error *section_timeline(const struct report *report, struct section *section) {
    CLEANUP(timeline_clear) struct timeline timeline = {0};
    TRY(timeline_load(report->db, &timeline));
    if (!timeline.whole.busy_ns)
        return NULL;
    add_parts(section, &timeline.whole);
    add_causes(section, &timeline.whole);
    add_devices(report, section, &timeline);
    add_gaps(report, section, &timeline);
    add_latencies(report, section, &timeline);
    return NULL;
}
