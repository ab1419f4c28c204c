#include "collector/merge/tables.h"

#include <string.h>

#include "common/cleanup.h"

#define SHARED(...)                           \
    .shared_but_for = (const char *const[]) { \
        __VA_ARGS__ __VA_OPT__(, ) NULL       \
    }
#define FIRST_WINS .on_conflict = "DO NOTHING"

const struct merged_table merged_tables[] = {
    {"devices", SHARED("host")},
    {"frames", SHARED()},
    {"stacks", SHARED(),
     .also_equal = "(SELECT group_concat(merged_frame(frame_id)) FROM stack_frames"
                   " WHERE stack_id = stacks.id)"},
    {"stack_frames", FIRST_WINS},
    {"range_paths", SHARED()},
    {"range_totals", .on_conflict = "DO UPDATE SET ranges = ranges + excluded.ranges,"
                                    " total_ns = total_ns + excluded.total_ns"},
    {"functions", PART_SOURCE, SHARED()},
    {"shapes", PART_COUNTERS, SHARED("shared_config_bytes", "max_active_clusters", "skip_reason")},
    {"processes"},
    {"threads"},
    {"streams"},
    {"origins"},
    {"call_totals"},
    {"range_spans"},
    {"launches"},
    {"transfers"},
    {"calls"},
    {"spans"},
    {"memory_blocks"},
    {"failed_allocations"},
    {"pool_sizes"},
    {"unified_events"},
    {"measurements", PART_COUNTERS},
    {"counter_values", PART_COUNTERS},
    {"shape_occupancy", PART_COUNTERS, FIRST_WINS},
    {"occupancy_curves", PART_COUNTERS, FIRST_WINS},
    {"device_samples"},
    {"sample_gaps"},
    {"device_constants"},
    {"device_readings"},
    {"instruction_metrics", PART_SOURCE},
    {"source_text", PART_SOURCE, FIRST_WINS},
};
const size_t merged_table_count = COUNT_OF(merged_tables);

/* A column whose name ends so. */
static const struct {
    const char *ending, *table;
} references[] = {
    {"device", "devices"},
    {"frame_id", "frames"},
    {"stack_id", "stacks"},
    {"path_id", "range_paths"},
    {"function_id", "functions"},
    {"shape_id", "shapes"},
    {"process_id", "processes"},
    {"thread_id", "threads"},
    {"stream_id", "streams"},
    {"origin_id", "origins"},
    {"launch_id", "launches"},
    {"block_id", "memory_blocks"},
    {"measurement_id", "measurements"},
};

static const char *const time_columns[] = {"start_ns", "cuda_start_ns", "end_ns",
                                           "time_ns",  "alloc_ns",      "free_ns"};

const struct merged_table *merged_table_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(merged_tables); i++)
        if (strcmp(merged_tables[i].name, name) == 0)
            return &merged_tables[i];
    return NULL;
}

static bool ends_with(const char *text, const char *ending) {
    size_t length = strlen(text), size = strlen(ending);
    return length >= size && strcmp(text + length - size, ending) == 0;
}

const struct merged_table *column_target(const struct merged_table *table, const char *column) {
    if (strcmp(column, "id") == 0 || strcmp(column, "parent_id") == 0)
        return table;
    for (size_t i = 0; i < COUNT_OF(references); i++)
        if (ends_with(column, references[i].ending))
            return merged_table_named(references[i].table);
    return NULL;
}

bool column_is_time(const char *column) {
    for (size_t i = 0; i < COUNT_OF(time_columns); i++)
        if (strcmp(column, time_columns[i]) == 0)
            return true;
    return false;
}
