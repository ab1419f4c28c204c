#include "reports/diff.h"

#include "reports/compare/phrases.h"

static const char *const trend_words[] = {
    [TREND_SAME] = "same", [TREND_BETTER] = "better", [TREND_WORSE] = "worse"};

/* The columns that `add_change` fills. */
#define CHANGE_COLUMNS(before, after, unit)                                                   \
    {before, "Before", unit}, {after, "After", unit}, {"change_pct", "Change", UNIT_PERCENT}, \
        {"change_low_pct", "Least", UNIT_PERCENT, COLUMN_DETAIL},                             \
        {"change_high_pct", "Most", UNIT_PERCENT, COLUMN_DETAIL}, {                           \
        "trend", "Trend", UNIT_TEXT                                                           \
    }

static void add_change(struct table *table, const struct change *change) {
    enum unit unit = measure_info(change->measure).unit;
    enum tone tone = trend_tone(change->trend);
    struct label before = value_phrase(change->measure, change->before, change->after);
    struct label after = value_phrase(change->measure, change->after, change->before);
    struct label step = ratio_phrase(change->ratio);
    struct cell cells[] = {
        cell_with_unit(cell_number(change->before), unit),
        cell_with_unit(cell_number(change->after), unit),
        cell_with_tone(cell_number(100 * (change->ratio.value - 1)), tone),
        cell_number(100 * (change->ratio.low - 1)),
        cell_number(100 * (change->ratio.high - 1)),
        change->trend < TREND_SAME ? cell_missing(change->missing)
                                   : cell_with_tone(cell_text(trend_words[change->trend]), tone),
    };
    cells[0].brief = before.text;
    cells[1].brief = after.text;
    cells[2].brief = *step.text ? step.text : NULL;
    table_add_cells(table, cells, COUNT_OF(cells));
}

static struct cell cell_site(const struct comparison *comparison, const struct change *change) {
    return cell_text(
        change->trend == TREND_WORSE ? comparison_culprit(comparison, change->measure).site : NULL);
}

static void add_totals(struct section *section, const struct comparison *comparison) {
    static const struct column columns[] = {
        {"metric", "Total", UNIT_TEXT},
        CHANGE_COLUMNS("before", "after", UNIT_NUMBER),
        {"site", "Grew most at", UNIT_TEXT, COLUMN_OPTIONAL},
    };
    struct table *table = SECTION_ADD_TABLE(section, "totals", NULL, columns);
    VEC_FOREACH (change, &comparison->totals) {
        if (change->before == 0 && change->after == 0)
            continue;
        struct measure_info info = measure_info(change->measure);
        TABLE_ADD_ROW(table, cell_name(info.title, info.name));
        add_change(table, change);
        TABLE_ADD_ROW(table, cell_site(comparison, change));
    }
}

static void add_summary(struct section *section, const struct comparison *comparison) {
    const struct profile *before = comparison->before, *after = comparison->after;
    section_add_fact(section, "before", "Before", UNIT_TEXT, cell_text(before->path));
    section_add_fact(section, "after", "After", UNIT_TEXT, cell_text(after->path));
    section_add_fact(section, "before_card", NULL, UNIT_TEXT, cell_text(before->card));
    section_add_fact(section, "after_card", "Card", UNIT_TEXT, cell_text(after->card));
    section_add_fact(section, "counters_compared_pct", "Kernel time with counters on both sides",
                     UNIT_PERCENT, cell_number(comparison->covered_pct));
    if (before->flaw)
        section_add_note(section, TONE_WARNING, "%s.", before->flaw);
    if (after->flaw)
        section_add_note(section, TONE_WARNING, "%s.", after->flaw);
    if (comparison->mismatch)
        section_add_note(section, TONE_WARNING, "%s.", comparison->mismatch);
    if (!comparison->same_card)
        section_add_note(section, TONE_WARNING,
                         "The first ran on %s, so times are shown but not judged.", before->card);
}

/* What moved, and then the first change of shape. */
static char *describe_moves(const struct kernel_pair *pair) {
    if (!pair->moved.count && !pair->reshaped)
        return NULL;
    char *text;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));
    const char *separator = "";
    VEC_FOREACH (change, &pair->moved) {
        fputs(separator, out);
        put_change(out, change);
        separator = "; ";
    }
    if (pair->reshaped) {
        const struct shape_pair *last = &pair->shapes.items[pair->shapes.count - 1];
        if (last->before && last->after)
            fprintf(out, "%sshape %s → %s", separator, launch_phrase(last->before).text,
                    launch_phrase(last->after).text);
        else
            fprintf(out, "%sother shapes (%zu → %zu)", separator, pair->before->shapes.count,
                    pair->after->shapes.count);
    }
    fclose(out);
    return text;
}

static struct cell cell_kernel(const struct profile_kernel *kernel) {
    return cell_name(kernel->short_name, kernel->name);
}

static struct cell cell_launches(const struct profile_kernel *kernel) {
    return cell_number(profile_kernel_total(kernel, MEASURE_LAUNCHES).value);
}

static struct cell cell_difference(const struct kernel_pair *pair) {
    return profile_kernel_lacks_times(pair->before) || profile_kernel_lacks_times(pair->after)
               ? cell_missing("its times were lost")
               : cell_number(pair->after_ns - pair->before_ns);
}

static void add_matched(struct section *section, const struct comparison *comparison,
                        size_t row_limit) {
    static const struct column columns[] = {
        {"name", "Kernel", UNIT_TEXT},
        {"difference_ns", "In all", UNIT_NS, COLUMN_SIGNED},
        CHANGE_COLUMNS("before_ns", "after_ns", UNIT_NS),
        {"before_launches", "Launches before", UNIT_COUNT, COLUMN_DETAIL},
        {"after_launches", "Launches", UNIT_COUNT, COLUMN_OPTIONAL},
        {"site", "Site", UNIT_TEXT, COLUMN_OPTIONAL},
        {"moved", "Moved with it", UNIT_TEXT, COLUMN_PROSE},
    };
    struct table *table = SECTION_ADD_TABLE(
        section, "matched", "Time per launch, by time gained or lost in all", columns);
    table->row_limit = row_limit;
    VEC_FOREACH (pair, &comparison->kernels) {
        if (!pair->before || !pair->after)
            continue;
        AUTO_FREE char *moves = describe_moves(pair);
        TABLE_ADD_ROW(table, cell_kernel(pair->after), cell_difference(pair));
        add_change(table, &pair->time);
        TABLE_ADD_ROW(table, cell_launches(pair->before), cell_launches(pair->after),
                      cell_text(pair->after->site), cell_text(moves));
    }
}

static void add_unmatched(struct section *section, const struct comparison *comparison, bool fresh,
                          size_t row_limit) {
    static const struct column columns[] = {
        {"name", "Kernel", UNIT_TEXT},
        {"difference_ns", "In all", UNIT_NS, COLUMN_SIGNED},
        {"launches", "Launches", UNIT_COUNT},
        {"site", "Site", UNIT_TEXT, COLUMN_OPTIONAL},
    };
    struct table *table = SECTION_ADD_TABLE(section, fresh ? "new" : "vanished",
                                            fresh ? "New kernels" : "Vanished kernels", columns);
    table->row_limit = row_limit;
    VEC_FOREACH (pair, &comparison->kernels)
        if (fresh ? !pair->before : !pair->after)
            TABLE_ADD_ROW(table, cell_kernel(pair->kernel), cell_difference(pair),
                          cell_launches(pair->kernel), cell_text(pair->kernel->site));
}

/* For scripts: what people read under "Moved with it". */
static void add_moves(struct section *section, const struct comparison *comparison) {
    static const struct column columns[] = {
        {"name", "Kernel", UNIT_TEXT},
        {"metric", "Metric", UNIT_TEXT},
        CHANGE_COLUMNS("before", "after", UNIT_NUMBER),
    };
    struct table *table = SECTION_ADD_TABLE(section, "moved", "What moved", columns);
    table->row_limit = TABLE_DETAIL;
    VEC_FOREACH (pair, &comparison->kernels)
        VEC_FOREACH (change, &pair->moved) {
            TABLE_ADD_ROW(table, cell_kernel(pair->kernel),
                          cell_text(measure_info(change->measure).name));
            add_change(table, change);
        }
}

/* The arrows that the page draws. */
static void add_roofline(struct section *section, const struct comparison *comparison) {
    static const struct column columns[] = {
        {"name", "Kernel", UNIT_TEXT},
        {"before_intensity", "Intensity before", UNIT_FLOPS_PER_BYTE},
        {"after_intensity", "Intensity after", UNIT_FLOPS_PER_BYTE},
        {"before_flop_rate", "Rate before", UNIT_FLOPS_PER_S},
        {"after_flop_rate", "Rate after", UNIT_FLOPS_PER_S},
    };
    struct table *table = SECTION_ADD_TABLE(section, "roofline", "Places on the roofline", columns);
    table->row_limit = TABLE_DETAIL;
    VEC_FOREACH (pair, &comparison->kernels)
        if (!isnan(pair->from.intensity + pair->to.intensity))
            TABLE_ADD_ROW(table, cell_kernel(pair->kernel), cell_number(pair->from.intensity),
                          cell_number(pair->to.intensity), cell_number(pair->from.flop_rate),
                          cell_number(pair->to.flop_rate));
}

static void add_ranges(struct section *section, const struct comparison *comparison,
                       size_t row_limit) {
    static const struct column columns[] = {
        {"name", "Range", UNIT_TEXT},
        CHANGE_COLUMNS("before_ns", "after_ns", UNIT_NS),
    };
    struct table *table = SECTION_ADD_TABLE(section, "ranges", "Kernel time", columns);
    table->row_limit = row_limit;
    VEC_FOREACH (range, &comparison->ranges) {
        TABLE_ADD_ROW(table, cell_text(range->name));
        add_change(table, &range->time);
    }
}

struct document *diff_document(const struct comparison *comparison, size_t row_limit) {
    struct document *document = document_create("gpuprof diff");
    add_summary(document_add_section(document, "summary", "Summary"), comparison);
    add_totals(document_add_section(document, "run", "Whole run"), comparison);
    if (comparison->kernels.count) {
        struct section *kernels = document_add_section(document, "kernels", "Kernels");
        add_matched(kernels, comparison, row_limit);
        add_unmatched(kernels, comparison, true, row_limit);
        add_unmatched(kernels, comparison, false, row_limit);
        add_moves(kernels, comparison);
        add_roofline(kernels, comparison);
    }
    if (comparison->ranges.count)
        add_ranges(document_add_section(document, "ranges", "NVTX ranges"), comparison, row_limit);
    return document;
}
