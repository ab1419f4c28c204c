#include "analyzer/compare/measures.h"

#include <strings.h>

#include "common/cleanup.h"

static const struct measure_info total_table[] = {
#define X(id, name, title, unit, scopes) {name, title, unit, scopes},
    TOTALS(X)
#undef X
};

#define MIB (1024.0 * 1024)
#define WITHIN(relative, absolute) \
    { relative, absolute, .is_default = true }

/* docs/gates.md says where the tolerances that are not zero come from. */
const struct watch watch_table[] = {
    {SCOPE_RUN, MEASURE_KERNEL_TIME, WITHIN(0.01, 0), true},
    {SCOPE_RUN, MEASURE_COPY_TIME, WITHIN(0.01, 0), false},
    {SCOPE_RUN, MEASURE_WALL_TIME, WITHIN(0.01, 0), false},
    {SCOPE_RUN, MEASURE_LAUNCHES, WITHIN(0, 0), true},
    {SCOPE_RUN, MEASURE_COPIES, WITHIN(0, 0), true},
    {SCOPE_RUN, MEASURE_COPY_BYTES, WITHIN(0, 0), true},
    {SCOPE_RUN, MEASURE_PAGEABLE_BYTES, WITHIN(0, 0), false},
    {SCOPE_RUN, MEASURE_MEMSETS, WITHIN(0, 0), false},
    {SCOPE_RUN, MEASURE_SYNCS, WITHIN(0, 0), true},
    {SCOPE_RUN, MEASURE_ALLOCATIONS, WITHIN(0, 0), false},
    {SCOPE_RUN, MEASURE_PEAK_BYTES, WITHIN(0, 0), true},
    {SCOPE_RUN, MEASURE_PINNED_BYTES, WITHIN(0, 0), false},
    {SCOPE_RUN, MEASURE_LEAKED_BYTES, WITHIN(0, 0), true},
    {SCOPE_RUN, MEASURE_PAGE_FAULTS, WITHIN(0.25, 64), true},
    {SCOPE_RUN, MEASURE_MIGRATED_BYTES, WITHIN(0.1, 2 * MIB), false},

    {SCOPE_KERNEL, MEASURE_LAUNCH_TIME, WITHIN(0.01, 0), true},
    {SCOPE_KERNEL, MEASURE_OF(METRIC_SPILL_BYTES), WITHIN(0.02, 1024), true},
    {SCOPE_KERNEL, MEASURE_LOCAL_BYTES, WITHIN(0, 0), true},
    {SCOPE_KERNEL, MEASURE_OF(METRIC_LOAD_SECTORS_PER_REQUEST), WITHIN(0.02, 0), true},
    {SCOPE_KERNEL, MEASURE_OF(METRIC_STORE_SECTORS_PER_REQUEST), WITHIN(0.02, 0), true},
    {SCOPE_KERNEL, MEASURE_OF(METRIC_BANK_CONFLICT_PCT), WITHIN(0, 10), false},
    {SCOPE_KERNEL, MEASURE_OCCUPANCY, WITHIN(0, 0), true},
    {SCOPE_KERNEL, MEASURE_OF(METRIC_ACTIVE_THREADS), WITHIN(0.02, 0), false},
    {SCOPE_KERNEL, MEASURE_OF(METRIC_FLOPS), WITHIN(0.01, 0), false},
    {SCOPE_KERNEL, MEASURE_OF(METRIC_INSTRUCTIONS), WITHIN(0.02, 0), false},
    {SCOPE_KERNEL, MEASURE_OF(METRIC_DRAM_BYTES), WITHIN(0.1, 8 * MIB), true},
    {SCOPE_KERNEL, MEASURE_OF(METRIC_ACHIEVED_OCCUPANCY), WITHIN(0.1, 5), true},
    {SCOPE_KERNEL, MEASURE_OF(METRIC_L2_BYTES), WITHIN(0.1, 8 * MIB), false},
    {SCOPE_KERNEL, MEASURE_OF(METRIC_L1_HIT), WITHIN(0, 10), false},
    {SCOPE_KERNEL, MEASURE_REGISTERS, WITHIN(0, 0), false},
    {SCOPE_KERNEL, MEASURE_SHARED_BYTES, WITHIN(0, 0), false},
    {SCOPE_KERNEL, MEASURE_LAUNCHES, WITHIN(0, 0), false},
    {SCOPE_KERNEL, MEASURE_KERNEL_TIME, WITHIN(0.01, 0), false},
};
const size_t watch_count = COUNT_OF(watch_table);

struct measure_info measure_info(enum measure measure) {
    if (measure < MEASURE_FIRST_METRIC)
        return total_table[measure];
    const struct metric_info *metric = &metric_table[measure - MEASURE_FIRST_METRIC];
    return (struct measure_info){metric->name, metric->title, metric->unit, SCOPE_KERNEL};
}

enum measure measure_find(const char *name, enum measure start) {
    for (int step = 0; step < MEASURE_COUNT; step++) {
        enum measure measure = (start + step) % MEASURE_COUNT;
        if (!strcasecmp(name, measure_info(measure).name))
            return measure;
    }
    return MEASURE_COUNT;
}

const char *scope_word(enum scope scope) {
    return scope == SCOPE_RUN ? "run" : scope == SCOPE_KERNEL ? "kernel" : "range";
}

bool measure_needs_counters(enum measure measure) {
    return measure >= MEASURE_FIRST_METRIC && measure != MEASURE_OCCUPANCY;
}

bool measure_higher_is_better(enum measure measure) {
    if (measure == MEASURE_OF(METRIC_BANK_CONFLICT_PCT))
        return false;
    enum unit unit = measure_info(measure).unit;
    return measure == MEASURE_OF(METRIC_ACTIVE_THREADS) || unit == UNIT_PERCENT ||
           unit == UNIT_BYTES_PER_S || unit == UNIT_FLOPS_PER_S || unit == UNIT_FLOPS_PER_BYTE;
}

bool measure_in_baseline(enum measure measure) {
    switch ((int)measure - MEASURE_FIRST_METRIC) {
    case METRIC_LOAD_USED_BYTES:
    case METRIC_LOAD_MOVED_BYTES:
    case METRIC_STORE_USED_BYTES:
    case METRIC_STORE_MOVED_BYTES:
    case METRIC_L1_BYTES:
    case METRIC_L2_INTENSITY:
    case METRIC_DRAM_RATE:
    case METRIC_L2_RATE:
    case METRIC_DRAM_PCT:
    case METRIC_L2_PCT:
    case METRIC_L1_PCT:
    case METRIC_SHARED_PCT:
    case METRIC_ISSUE_PCT:
    case METRIC_TENSOR_ACTIVE:
    case METRIC_COMPUTE_PCT:
    case METRIC_ROOF_PCT:
        return false;
    default:
        return true;
    }
}
