#include "analyzer/source.h"

#include "reports/sections.h"

/* People see a kernel's worst few lines; JSON and CSV have all. */
enum { BRIEF_LINES = 1, USUAL_LINES = 3, NAMED_LINES = 8 };

static const struct column stall_columns[] = {
    {"kernel", "Kernel", UNIT_TEXT},
    {"place", "Line", UNIT_TEXT},
    {"stall_samples", "Samples", UNIT_COUNT, COLUMN_OPTIONAL},
    {"share_pct", "Of kernel", UNIT_PERCENT, COLUMN_BAR},
    {"reason", "Mostly", UNIT_TEXT},
    {"text", "", UNIT_TEXT, COLUMN_PROSE},
};

static const struct column traffic_columns[] = {
    {"kernel", "Kernel", UNIT_TEXT},
    {"place", "Line", UNIT_TEXT},
    {"count", "Count", UNIT_COUNT},
    {"ideal", "Ideal", UNIT_COUNT},
    {"share_pct", "Of kernel's waste", UNIT_PERCENT, COLUMN_BAR},
    {"text", "", UNIT_TEXT, COLUMN_PROSE},
};

static const struct column branch_columns[] = {
    {"kernel", "Kernel", UNIT_TEXT},
    {"place", "Line", UNIT_TEXT},
    {"divergent_branches", "Divergent", UNIT_COUNT},
    {"uniform_branches", "Uniform", UNIT_COUNT},
    {"share_pct", "Of kernel's", UNIT_PERCENT, COLUMN_BAR},
    {"text", "", UNIT_TEXT, COLUMN_PROSE},
};

static const struct ranking {
    const char *key, *title;
    const struct column *columns;
    enum sass_metric first, second;
} rankings[FLAW_COUNT] = {
    [FLAW_STALLS] = {"stalls", "Where warps wait", stall_columns},
    [FLAW_SECTORS] = {"sectors", "Global memory sectors above the ideal", traffic_columns,
                      SASS_SECTORS, SASS_IDEAL_SECTORS},
    [FLAW_BANK_CONFLICTS] = {"bank_conflicts", "Shared memory wavefronts above the ideal",
                             traffic_columns, SASS_WAVEFRONTS, SASS_IDEAL_WAVEFRONTS},
    [FLAW_DIVERGENCE] = {"divergence", "Branches that split a warp", branch_columns, SASS_DIVERGENT,
                         SASS_UNIFORM},
};

static void add_ranked_line(const struct report *report, struct table *table,
                            const struct source_kernel *kernel, const struct source_line *line,
                            enum source_flaw flaw) {
    const struct source_counts *counts = &line->counts;
    AUTO_FREE char *name =
        kernel_set_short_name(report->kernels, kernel->function_id, kernel->name);
    AUTO_FREE char *place = source_line_place(line);
    struct cell share = cell_number(source_flaw_share(kernel, line, flaw) * 100);
    struct cell text = cell_text(line->text ? line->text + strspn(line->text, " \t") : NULL);
    if (flaw == FLAW_STALLS)
        TABLE_ADD_ROW(
            table, cell_name(name, kernel->name), cell_text(place),
            cell_number((double)counts->stall_samples), share,
            cell_name(counts->stalls.items->reason->title, counts->stalls.items->reason->key),
            text);
    else
        TABLE_ADD_ROW(table, cell_name(name, kernel->name), cell_text(place),
                      cell_number((double)counts->sass[rankings[flaw].first]),
                      cell_number((double)counts->sass[rankings[flaw].second]), share, text);
}

static void add_ranking(const struct report *report, struct section *section,
                        const struct source *source, enum source_flaw flaw) {
    const struct ranking *ranking = &rankings[flaw];
    struct table *table = section_add_table(section, ranking->key, ranking->title, ranking->columns,
                                            COUNT_OF(stall_columns));
    size_t lines = report->brief ? BRIEF_LINES : report->by_name ? NAMED_LINES : USUAL_LINES;
    table->row_limit = report_row_limit(report) * (report->brief ? 1 : 2);
    VEC_FOREACH (kernel, &source->kernels) {
        size_t limit = report->for_people ? lines : kernel->lines.count;
        AUTO_FREE const struct source_line **worst = NEW(const struct source_line *, limit);
        size_t count = source_rank_lines(kernel, flaw, worst, limit);
        for (size_t i = 0; i < count; i++)
            add_ranked_line(report, table, kernel, worst[i], flaw);
    }
}

static void add_reasons(const struct report *report, struct section *section,
                        const struct source *source) {
    static const struct column columns[] = {
        {"reason", "Reason", UNIT_TEXT},
        {"stall_samples", "Samples", UNIT_COUNT},
        {"share_pct", "Share", UNIT_PERCENT, COLUMN_BAR},
        {"meaning", "", UNIT_TEXT, COLUMN_PROSE},
        {"remedy", "Remedy", UNIT_TEXT, COLUMN_PROSE},
    };
    struct table *table = SECTION_ADD_TABLE(section, "reasons", "Why they wait", columns);
    table->row_limit = report->brief ? 2 : report_row_limit(report);
    VEC_FOREACH (stall, &source->stalls)
        TABLE_ADD_ROW(table, cell_name(stall->reason->title, stall->reason->key),
                      cell_number((double)stall->samples),
                      cell_number(percent((double)stall->samples, (double)source->stall_samples)),
                      cell_text(stall->reason->meaning), cell_text(stall->reason->remedy));
}

static void add_all_lines(struct section *section, const struct source *source) {
    static const struct column columns[] = {{"kernel", "", UNIT_TEXT},
                                            {"file", "", UNIT_TEXT},
                                            {"line", "", UNIT_ID},
                                            {"pc_offset", "", UNIT_ID},
                                            {"text", "", UNIT_TEXT},
                                            {STALL_SAMPLES, "", UNIT_COUNT},
#define X(id, word, metric) {word, "", UNIT_COUNT},
                                            SASS_METRICS(X)
#undef X
    };
    struct table *table = SECTION_ADD_TABLE(section, "lines", NULL, columns);
    table->row_limit = TABLE_DETAIL;
    VEC_FOREACH (kernel, &source->kernels)
        VEC_FOREACH (line, &kernel->lines) {
            const struct source_counts *counts = &line->counts;
            if (!counts->stall_samples && !counts->sass[SASS_WARP_INSTRUCTIONS])
                continue;
            TABLE_ADD_ROW(table, cell_text(kernel->name), cell_text(line->file),
                          cell_number(line->file ? (double)line->line : NAN),
                          cell_number((double)line->pc_offset), cell_text(line->text),
                          cell_number(kernel->has_stalls ? (double)counts->stall_samples : NAN));
            for (int metric = 0; metric < SASS_METRIC_COUNT; metric++)
                TABLE_ADD_ROW(table,
                              cell_number(kernel->has_memory ? (double)counts->sass[metric] : NAN));
        }
}

static void add_notes(struct section *section, const struct source *source) {
    size_t without_lines = 0;
    bool has_memory = false, has_waste = false;
    VEC_FOREACH (kernel, &source->kernels) {
        without_lines += !kernel->has_lines;
        has_memory |= kernel->has_memory;
        for (int flaw = FLAW_SECTORS; flaw < FLAW_COUNT; flaw++)
            has_waste |= source_flaw_amount(&kernel->counts, flaw) > 0;
    }
    if (has_memory && !has_waste)
        section_add_note(section, TONE_GOOD,
                         "No line that was measured wastes sectors or wavefronts, or diverges.");
    if (without_lines)
        section_add_note(section, TONE_WARNING, "%zu of %zu kernels have no line table. %s",
                         without_lines, source->kernels.count, source_line_table_advice);
}

char *source_no_counts_note(const struct kernel_set *kernels) {
    const struct capture *capture = kernels->capture;
    if (!capture->source)
        return NULL;
    if (!kernels->shapes.count)
        return text_copy("There are no counts by line: no launch was recorded.");
    bool may_have_failed = capture->notices.count || !capture->complete;
    bool is_sampled = strcmp(capture->source, "stalls") == 0;
    AUTO_FREE char *cause =
        capture->selection
            ? text_format("no kernel matched `%s`%s", capture->selection,
                          is_sampled ? ", or none ran long enough to be sampled" : "")
            : text_copy(is_sampled ? "no kernel ran long enough to be sampled" : "CUPTI gave none");
    return text_format("There are no counts by line: %s%s.", cause,
                       may_have_failed ? ", unless a notice gives another reason" : "");
}

struct error *section_source(const struct report *report, struct section *section) {
    CLEANUP(source_clear) struct source source = {0};
    TRY(source_load(report->db, &source));
    if (strcmp(report->kernels->capture->source ?: "", "memory") == 0)
        section_add_note(
            section, TONE_WARNING,
            "`--source memory` cannot run beside CUPTI's trace. Kernels have no times, "
            "and copies and the nodes of graphs have no rows. To report both, "
            "`gpuprof merge` this capture with an ordinary one.");
    if (!source.kernels.count) {
        AUTO_FREE char *note = source_no_counts_note(report->kernels);
        if (note)
            section_add_note(section, TONE_WARNING, "%s", note);
        else if (report->by_name)
            section_add_note(section, TONE_PLAIN,
                             "This capture has no counts by line. Run the program with "
                             "`--source stalls` or `--source memory`.");
        return NULL;
    }
    for (int flaw = 0; flaw < FLAW_COUNT; flaw++) {
        add_ranking(report, section, &source, flaw);
        if (flaw == FLAW_STALLS)
            add_reasons(report, section, &source);
    }
    if (!report->brief)
        add_all_lines(section, &source);
    add_notes(section, &source);
    return NULL;
}
