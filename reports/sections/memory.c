/* Memory use, its peak and holders, what was never freed, churn, and failed allocations. */
#include "analyzer/memory.h"
#include "analyzer/amount.h"
#include "reports/kernel_cells.h"
#include "reports/sections.h"

#define DEVICE_COLUMN \
    { "device", "GPU", UNIT_ID }

#define HOLDER_COLUMNS                                                                           \
    DEVICE_COLUMN, {"kind", "Kind", UNIT_TEXT}, {"site", "Site", UNIT_TEXT},                     \
        {"owner", "Owner", UNIT_TEXT}, {"owner_name", "Owner's name", UNIT_TEXT, COLUMN_DETAIL}, \
        {"api", "Call", UNIT_TEXT, COLUMN_OPTIONAL}, {                                           \
        "stack_id", "Stack", UNIT_ID, COLUMN_DETAIL                                              \
    }

static struct cell cell_device(int device) {
    struct cell cell = cell_number(device == HOST_MEMORY ? NAN : device);
    cell.brief = device == HOST_MEMORY ? "host" : NULL;
    return cell;
}

static struct cell cell_leaked(double amount, bool has_unproven) {
    return cell_sum(
        amount, has_unproven ? "not all of the run was recorded, so it may have been freed" : NULL);
}

static void add_holder(struct table *table, const struct memory_holder *holder) {
    const char *owner = memory_owner_keys[holder->owner];
    AUTO_FREE char *named =
        holder->owner_name ? text_format("%s %s", holder->owner_name, owner) : NULL;
    TABLE_ADD_ROW(table, cell_device(holder->device), cell_text(memory_kind_words[holder->kind]),
                  cell_text(holder->site), cell_name(named, owner), cell_text(holder->owner_name),
                  cell_text(holder->api), cell_number(holder->stack_id ?: NAN));
}

static void add_totals(struct section *section, const struct memory_totals *totals) {
    section_add_fact(section, "peak_bytes", NULL, UNIT_BYTES, cell_number(totals->peak_bytes));
    section_add_fact(section, "host_peak_bytes", NULL, UNIT_BYTES,
                     cell_number(totals->host_peak_bytes));
    section_add_fact(section, "allocations", NULL, UNIT_COUNT, cell_number(totals->allocations));
    section_add_fact(section, "leaked_bytes", NULL, UNIT_BYTES,
                     cell_leaked(totals->leaked_bytes, totals->unproven_bytes));
    section_add_fact(section, "leaked_blocks", NULL, UNIT_COUNT,
                     cell_leaked(totals->leaked_blocks, totals->unproven_bytes));
    section_add_fact(section, "unproven_bytes", NULL, UNIT_BYTES,
                     cell_number(totals->unproven_bytes));
}

static char *sparkline(const struct memory_space *space) {
    enum { STEPS = 48, TOP = 8 };
    static const char *const levels[TOP + 1] = {"_", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    int64_t highs[STEPS];
    memory_space_profile(space, highs, STEPS);
    char *line = NEW(char, STEPS * sizeof "█"), *end = line;
    for (int i = 0; i < STEPS; i++)
        end = stpcpy(end, levels[(int)ceil(TOP * fmin(highs[i] / fmax(space->peak_bytes, 1), 1))]);
    return line;
}

static void add_spaces(const struct report *report, struct section *section,
                       const struct memory *memory) {
    unsigned pools = COLUMN_DETAIL;
    VEC_FOREACH (space, &memory->spaces)
        pools = space->pool_peak_reserved_bytes ? 0 : pools;
    const struct column columns[] = {
        DEVICE_COLUMN,
        {"name", "Name", UNIT_TEXT, COLUMN_DETAIL},
        {"peak_bytes", "Peak", UNIT_BYTES},
        {"peak_ns", "At", UNIT_NS},
        {"peak_reserved_bytes", "Reserved", UNIT_BYTES, pools},
        {"pool_peak_used_bytes", "Pools used", UNIT_BYTES, pools},
        {"pool_peak_reserved_bytes", "Pools reserved", UNIT_BYTES, pools},
        {"leaked_bytes", "Leaked", UNIT_BYTES},
        {"allocations", "Allocations", UNIT_COUNT, COLUMN_OPTIONAL},
        {"capacity_bytes", "Capacity", UNIT_BYTES, COLUMN_OPTIONAL},
        {"shape", "Use, first change to last", UNIT_TEXT, COLUMN_PROSE},
    };
    struct table *table = SECTION_ADD_TABLE(section, "spaces", NULL, columns);
    table->row_limit = report_row_limit(report);
    VEC_FOREACH (space, &memory->spaces) {
        AUTO_FREE char *line = sparkline(space);
        TABLE_ADD_ROW(table, cell_device(space->device), cell_text(space->name),
                      cell_number(space->peak_bytes), cell_number(space->peak_ns),
                      cell_number(space->peak_reserved_bytes),
                      cell_number(space->pool_peak_used_bytes),
                      cell_number(space->pool_peak_reserved_bytes),
                      cell_with_tone(cell_leaked(space->leaked_bytes, space->unproven_bytes),
                                     space->leaked_bytes ? TONE_BAD : TONE_PLAIN),
                      cell_number(space->allocations), cell_number(space->capacity_bytes ?: NAN),
                      cell_text(line));
    }
}

static void add_usage(struct section *section, const struct memory *memory) {
    static const struct column columns[] = {
        DEVICE_COLUMN,
        {"time_ns", "At", UNIT_NS},
        {"used_bytes", "Used", UNIT_BYTES},
        {"reserved_bytes", "Reserved", UNIT_BYTES},
    };
    struct table *table = SECTION_ADD_TABLE(section, "usage", NULL, columns);
    table->row_limit = TABLE_DETAIL;
    VEC_FOREACH (space, &memory->spaces)
        VEC_FOREACH (point, &space->points)
            TABLE_ADD_ROW(table, cell_device(space->device), cell_number(point->time_ns),
                          cell_number(point->used_bytes), cell_number(point->reserved_bytes));
}

static void add_peak(const struct report *report, struct section *section,
                     const struct memory *memory) {
    static const struct column columns[] = {
        {"bytes", "Held", UNIT_BYTES}, {"blocks", "Blocks", UNIT_COUNT}, HOLDER_COLUMNS};
    struct table *table = SECTION_ADD_TABLE(section, "peak_holders", "At the peak", columns);
    table->row_limit = report_row_limit(report);
    VEC_FOREACH (holder, &memory->holders) {
        if (holder->peak_bytes) {
            TABLE_ADD_ROW(table, cell_number(holder->peak_bytes), cell_number(holder->peak_blocks));
            add_holder(table, holder);
        }
    }
}

static int worst_leak_first(const void *left, const void *right) {
    const struct memory_holder *a = left, *b = right;
    return ORDER(b->leaked_bytes, a->leaked_bytes) ?: ORDER(b->unfreed_bytes, a->unfreed_bytes)
        ?: ORDER(a->stack_id, b->stack_id);
}

static void add_unfreed(const struct report *report, struct section *section,
                        struct memory *memory) {
    static const struct column columns[] = {{"bytes", "Unfreed", UNIT_BYTES},
                                            {"leaked_bytes", "Leaked", UNIT_BYTES},
                                            {"blocks", "Blocks", UNIT_COUNT},
                                            HOLDER_COLUMNS};
    struct table *table = SECTION_ADD_TABLE(section, "unfreed", "Never freed", columns);
    table->row_limit = report_row_limit(report);
    VEC_SORT(&memory->holders, worst_leak_first);
    VEC_FOREACH (holder, &memory->holders) {
        if (!holder->unfreed_blocks)
            continue;
        bool unproven = holder->owner == OWNER_PROGRAM && !holder->leaked_blocks;
        TABLE_ADD_ROW(table, cell_number(holder->unfreed_bytes),
                      cell_leaked(holder->leaked_bytes, unproven),
                      cell_number(holder->unfreed_blocks));
        add_holder(table, holder);
    }
}

static int slowest_first(const void *left, const void *right) {
    const struct memory_holder *a = left, *b = right;
    return ORDER(b->call_ns, a->call_ns) ?: ORDER(a->stack_id, b->stack_id);
}

static void add_churn(const struct report *report, struct section *section, struct memory *memory) {
    static const struct column columns[] = {{"call_ns", "In calls", UNIT_NS},
                                            {"allocations", "Allocations", UNIT_COUNT},
                                            {"bytes", "In all", UNIT_BYTES, COLUMN_OPTIONAL},
                                            {"most_live", "Most live", UNIT_COUNT, COLUMN_DETAIL},
                                            HOLDER_COLUMNS};
    struct table *table =
        SECTION_ADD_TABLE(section, "churn", "Allocated and freed again and again", columns);
    table->row_limit = report_row_limit(report);
    VEC_SORT(&memory->holders, slowest_first);
    VEC_FOREACH (holder, &memory->holders) {
        if (memory_holder_churns(holder)) {
            TABLE_ADD_ROW(table, cell_number(holder->call_ns), cell_number(holder->allocations),
                          cell_number(holder->bytes), cell_number(holder->most_live));
            add_holder(table, holder);
        }
    }
}

static void add_failures(const struct report *report, struct section *section,
                         const struct memory *memory) {
    static const struct column columns[] = {
        {"failure", "#", UNIT_ID},
        {"bytes", "Asked for", UNIT_BYTES},
        {"reserved_bytes", "Already held", UNIT_BYTES},
        {"used_bytes", "In use", UNIT_BYTES, COLUMN_DETAIL},
        {"capacity_bytes", "Capacity", UNIT_BYTES},
        DEVICE_COLUMN,
        {"site", "Site", UNIT_TEXT},
        {"api", "Call", UNIT_TEXT, COLUMN_OPTIONAL},
        {"time_ns", "First at", UNIT_NS, COLUMN_OPTIONAL},
        {"failures", "Failures", UNIT_COUNT, COLUMN_OPTIONAL},
    };
    static const struct column holder_columns[] = {
        {"failure", "#", UNIT_ID},        {"bytes", "Held", UNIT_BYTES},
        {"blocks", "Blocks", UNIT_COUNT}, {"kind", "Kind", UNIT_TEXT},
        {"site", "Site", UNIT_TEXT},      {"owner_name", "For", UNIT_TEXT, COLUMN_OPTIONAL},
    };
    struct table *table = SECTION_ADD_TABLE(section, "failures", "Out of memory", columns);
    struct table *holders =
        SECTION_ADD_TABLE(section, "failure_holders", "Who held the rest", holder_columns);
    table->row_limit = holders->row_limit = report_row_limit(report);
    VEC_FOREACH (failure, &memory->failures) {
        struct cell number = cell_number(failure - memory->failures.items + 1);
        TABLE_ADD_ROW(table, number, cell_with_tone(cell_number(failure->bytes), TONE_BAD),
                      cell_number(failure->reserved_bytes), cell_number(failure->used_bytes),
                      cell_number(failure->capacity_bytes ?: NAN), cell_device(failure->device),
                      cell_text(failure->site), cell_text(failure->api),
                      cell_number(failure->time_ns), cell_number(failure->failures));
        VEC_FOREACH (share, &failure->holders)
            TABLE_ADD_ROW(holders, number, cell_number(share->bytes), cell_number(share->blocks),
                          cell_text(memory_kind_words[share->kind]), cell_text(share->site),
                          cell_text(share->owner_name));
    }
}

struct error *section_memory(const struct report *report, struct section *section) {
    CLEANUP(memory_clear) struct memory memory = {0};
    TRY(memory_load(report->db, &memory));
    TRY(memory_load_usage(report->db, &memory));
    if (!memory.spaces.count)
        return NULL;
    add_totals(section, &memory.totals);
    add_spaces(report, section, &memory);
    add_failures(report, section, &memory);
    add_peak(report, section, &memory);
    add_unfreed(report, section, &memory);
    add_churn(report, section, &memory);
    add_usage(section, &memory);
    return NULL;
}
