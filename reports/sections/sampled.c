/* What only sampling gives: the device over time, the gaps, and runs of inseparable kernels. */
#include "analyzer/sampled/sampled.h"

#include "analyzer/device_tracks.h"
#include "reports/kernel_cells.h"
#include "reports/sections.h"

enum { TRACK_POINTS = 1000 };

static void add_throttles(struct section *section, const struct device_tracks *tracks) {
    static const struct column columns[] = {
        {"cause", "Cause", UNIT_TEXT},
        {"start_ns", "From", UNIT_NS},
        {"duration_ns", "For", UNIT_NS},
        {"device", "Device", UNIT_ID, COLUMN_OPTIONAL},
    };
    struct table *table = SECTION_ADD_TABLE(section, "throttles", "Clocks held down", columns);
    table->row_limit = 5;
    VEC_FOREACH (span, &tracks->throttles)
        TABLE_ADD_ROW(table, cell_text(span->cause), cell_number((double)span->start_ns),
                      cell_number((double)span->duration_ns), cell_number((double)span->device));
}

static struct error *add_tracks(const struct report *report, struct section *section) {
    static const struct column columns[] = {
        {"track", "Whole GPU", UNIT_TEXT},
        {"mean", "Mean", UNIT_NUMBER},
        {"highest", "Highest", UNIT_NUMBER},
        {"unit", "Unit", UNIT_TEXT},
        {"device", "Device", UNIT_ID, COLUMN_OPTIONAL},
    };
    CLEANUP(device_tracks_clear) struct device_tracks tracks = {0};
    TRY(device_tracks_load(report->db, TRACK_POINTS, &tracks));
    if (!tracks.tracks.count)
        return NULL;
    struct table *table = SECTION_ADD_TABLE(section, "tracks", NULL, columns);
    table->row_limit = 2 * report_row_limit(report);
    VEC_FOREACH (track, &tracks.tracks)
        TABLE_ADD_ROW(table, cell_name(track->title, track->key), cell_number(track->mean),
                      cell_number(track->highest), cell_text(track->unit),
                      cell_number((double)track->device));
    add_throttles(section, &tracks);
    return NULL;
}

static struct cell kernel_of(const struct report *report, int64_t shape_id) {
    const struct shape *shape = kernel_set_shape(report->kernels, shape_id);
    return shape ? cell_kernel(shape->kernel) : cell_text(NULL);
}

static void add_groups(const struct report *report, struct section *section,
                       const struct sampled *sampled) {
    const struct column columns[] = {
        {"first_kernel", "From", UNIT_TEXT},
        {"last_kernel", "To", UNIT_TEXT, COLUMN_OPTIONAL},
        {"range", "Range", UNIT_TEXT},
        {"kernels", "Kernels", UNIT_COUNT},
        {"passes", "Passes", UNIT_COUNT, COLUMN_DETAIL},
        {"duration_ns", "One pass", UNIT_NS},
        metric_column(METRIC_ACHIEVED_OCCUPANCY, "Occupancy", 0),
        metric_column(METRIC_DRAM_READ_BYTES, "DRAM read", 0),
        metric_column(METRIC_DRAM_WRITE_BYTES, "Written", COLUMN_OPTIONAL),
        metric_column(METRIC_TENSOR_ACTIVE, "Tensor pipe", COLUMN_OPTIONAL),
        metric_column(METRIC_L2_BYTES, NULL, 0),
        metric_column(METRIC_FMA_PIPE, NULL, 0),
        metric_column(METRIC_FP64_PIPE, NULL, 0),
    };
    static const enum counter counters[] = {
        COUNTER_OCCUPANCY, COUNTER_DRAM_READ, COUNTER_DRAM_WRITE, COUNTER_TENSOR_ACTIVE,
        COUNTER_L2_BYTES,  COUNTER_FMA_PIPE,  COUNTER_FP64_PIPE};
    struct table *table = SECTION_ADD_TABLE(
        section, "groups", "Runs of kernels that the samples cannot tell apart", columns);
    table->row_limit = report_row_limit(report);
    VEC_FOREACH (group, &sampled->groups) {
        TABLE_ADD_ROW(table, kernel_of(report, group->first_shape_id),
                      kernel_of(report, group->last_shape_id), cell_text(group->range),
                      cell_number(group->kernels), cell_number(group->passes),
                      cell_number(group->duration_ns));
        for (size_t i = 0; i < COUNT_OF(counters); i++)
            TABLE_ADD_ROW(table, cell_quantity(group->counters[counters[i]]));
    }
}

static void add_gaps(struct section *section, const struct sampled *sampled) {
    static const struct column columns[] = {
        {"cause", "Not sampled, because", UNIT_TEXT},
        {"gaps", "Gaps", UNIT_COUNT},
        {"total_ns", "Time", UNIT_NS},
    };
    struct table *table = SECTION_ADD_TABLE(section, "gaps", NULL, columns);
    VEC_FOREACH (gaps, &sampled->gaps)
        TABLE_ADD_ROW(table, cell_text(gaps->cause), cell_number(gaps->count),
                      cell_number(gaps->total_ns));
}

struct error *section_sampled(const struct report *report, struct section *section) {
    CLEANUP(sampled_clear) struct sampled sampled = {0};
    TRY(sampled_load(report->db, &sampled));
    if (!report->brief)
        TRY(add_tracks(report, section));
    if (sampled.groups.count)
        add_groups(report, section, &sampled);
    if (sampled.gaps.count)
        add_gaps(section, &sampled);
    if (!section->blocks.count && report->by_name)
        section_add_note(section, TONE_PLAIN,
                         "This capture has no samples. Run the program with `--counters sampled`.");
    return NULL;
}
