/* The faults and migrations of managed memory. */
#include "analyzer/unified.h"
#include "reports/sections.h"

#define TRAFFIC_COLUMNS                                                                          \
    {"stall_ns", "Kernels lost", UNIT_NS}, {"gpu_faults", "GPU faults", UNIT_COUNT},             \
        {"cpu_faults", "CPU faults", UNIT_COUNT}, {"to_device_bytes", "To the GPU", UNIT_BYTES}, \
        {"to_host_bytes", "To the host", UNIT_BYTES},                                            \
        {"bouncing_bytes", "Bouncing", UNIT_BYTES, COLUMN_OPTIONAL},                             \
        {"host_stall_ns", "Host lost", UNIT_NS, COLUMN_OPTIONAL},                                \
        {"peer_bytes", "Between GPUs", UNIT_BYTES, COLUMN_DETAIL},                               \
        {"bounced_bytes", "Moved by bouncing", UNIT_BYTES, COLUMN_DETAIL},                       \
        {"thrashing_events", "Thrashing events", UNIT_COUNT, COLUMN_DETAIL}, {                   \
        "throttling_events", "Throttling events", UNIT_COUNT, COLUMN_DETAIL                      \
    }

#define TRAFFIC_VALUES(traffic)                                                                    \
    (traffic)->stall_ns, (traffic)->gpu_faults, (traffic)->cpu_faults, (traffic)->to_device_bytes, \
        (traffic)->to_host_bytes, (traffic)->bouncing_bytes, (traffic)->host_stall_ns,             \
        (traffic)->peer_bytes, (traffic)->bounced_bytes, (traffic)->thrashing_events,              \
        (traffic)->throttling_events

static void add_totals(struct section *section, const struct unified_traffic *traffic,
                       const char *why_no_faults) {
    static const struct column columns[] = {TRAFFIC_COLUMNS};
    const int64_t values[COUNT_OF(columns)] = {TRAFFIC_VALUES(traffic)};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        section_add_fact(
            section, columns[i].key, values[i] ? columns[i].title : NULL, columns[i].unit,
            why_no_faults && strstr(columns[i].key, "faults") ? cell_missing(why_no_faults)
                                                              : cell_number(values[i]));
    double placed =
        percent(traffic->faults_with_allocation, traffic->cpu_faults + traffic->gpu_faults);
    double timed = percent(traffic->gpu_faults_with_kernel, traffic->gpu_faults);
    section_add_fact(section, "faults_with_allocation_pct",
                     placed < 100 ? "Faults in a known allocation" : NULL, UNIT_PERCENT,
                     cell_number(placed));
    section_add_fact(section, "gpu_faults_with_kernel_pct",
                     timed < 100 ? "GPU faults in a known kernel" : NULL, UNIT_PERCENT,
                     cell_number(timed));
}

static void add_allocations(struct table *table, const struct unified *unified) {
    VEC_FOREACH (allocation, &unified->allocations) {
        const int64_t values[] = {TRAFFIC_VALUES(&allocation->traffic)};
        TABLE_ADD_ROW(table, cell_number(allocation->id), cell_text(allocation->site),
                      cell_number(allocation->bytes));
        for (size_t i = 0; i < COUNT_OF(values); i++)
            TABLE_ADD_ROW(table, cell_number(values[i]));
        TABLE_ADD_ROW(table, cell_text(allocation->advice));
    }
}

static void add_causes(struct table *table, const struct unified *unified) {
    VEC_FOREACH (allocation, &unified->allocations)
        for (enum migration_cause cause = 0; cause < MIGRATION_CAUSE_COUNT; cause++)
            if (allocation->traffic.cause_bytes[cause])
                TABLE_ADD_ROW(table, cell_number(allocation->id),
                              cell_name(cause == CAUSE_USER ? "prefetch" : NULL,
                                        migration_cause_words[cause] ?: "unknown"),
                              cell_number(allocation->traffic.cause_bytes[cause]));
}

static void add_touchers(const struct report *report, struct table *table,
                         const struct unified *unified) {
    VEC_FOREACH (allocation, &unified->allocations)
        VEC_FOREACH (toucher, &allocation->touchers) {
            AUTO_FREE char *kernel =
                toucher->kernel
                    ? kernel_set_short_name(report->kernels, toucher->function_id, toucher->kernel)
                    : NULL;
            TABLE_ADD_ROW(table, cell_number(allocation->id),
                          cell_text(toucher->side == UNIFIED_CPU_FAULT ? "cpu" : "gpu"),
                          cell_number(toucher->faults), cell_number(toucher->stall_ns),
                          cell_text(toucher->site), cell_text(kernel));
        }
}

struct error *section_unified(const struct report *report, struct section *section) {
    static const struct column columns[] = {
        {"allocation_id", "Id", UNIT_ID},
        {"site", "Allocated in", UNIT_TEXT},
        {"bytes", "Size", UNIT_BYTES},
        TRAFFIC_COLUMNS,
        {"advice", "Advice", UNIT_TEXT, COLUMN_PROSE},
    };
    static const struct column cause_columns[] = {{"allocation_id", "Id", UNIT_ID},
                                                  {"cause", "Cause", UNIT_TEXT},
                                                  {"bytes", "Moved", UNIT_BYTES}};
    static const struct column toucher_columns[] = {
        {"allocation_id", "Id", UNIT_ID}, {"side", "Side", UNIT_TEXT},
        {"faults", "Faults", UNIT_COUNT}, {"stall_ns", "Lost", UNIT_NS},
        {"site", "Site", UNIT_TEXT},      {"kernel", "Kernel", UNIT_TEXT},
    };
    CLEANUP(unified_clear) struct unified unified = {0};
    TRY(unified_load(report->db, &unified));
    if (memcmp(&unified.totals, &(struct unified_totals){0}, sizeof unified.totals) == 0)
        return NULL;
    add_totals(section, &unified.totals.traffic, kernel_set_unknown_faults_reason(report->kernels));
    struct table *allocations = SECTION_ADD_TABLE(section, "allocations", NULL, columns);
    struct table *causes = SECTION_ADD_TABLE(section, "causes", "Why pages moved", cause_columns);
    struct table *touchers = SECTION_ADD_TABLE(section, "faults", "Who faulted", toucher_columns);
    allocations->row_limit = causes->row_limit = touchers->row_limit = report_row_limit(report);
    add_allocations(allocations, &unified);
    add_causes(causes, &unified);
    add_touchers(report, touchers, &unified);
    if (unified.totals.allocations > UNIFIED_ALLOCATIONS)
        section_add_note(section, TONE_PLAIN,
                         "These are the %d that cost most of %s allocations. The table "
                         "`unified_traffic` has all.",
                         UNIFIED_ALLOCATIONS, FORMATTED(UNIT_COUNT, unified.totals.allocations));
    return NULL;
}
