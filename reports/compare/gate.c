#include "reports/gate.h"

#include "reports/compare/check_text.h"
#include "reports/compare/phrases.h"

/* With these, a pull request's comment stays under GitHub's 65,536 characters. */
#define MAX_LISTED 40
#define MAX_TIMES 8

/* One reason, such as a different card, can leave every kernel unjudged. */
static bool repeats_reason(const struct check *check, const struct check **listed, size_t count) {
    for (size_t i = 0; check->verdict == VERDICT_UNJUDGED && i < count; i++)
        if (listed[i]->rule->line == check->rule->line &&
            !strcmp(listed[i]->change.missing, check->change.missing))
            return true;
    return false;
}

static void list_checks(struct section *section, const struct gate *gate, enum verdict verdict) {
    enum tone tone = verdict == VERDICT_FAIL ? TONE_BAD : TONE_WARNING;
    const struct check *shown[MAX_LISTED];
    size_t listed = 0;
    VEC_FOREACH (check, &gate->checks) {
        if (check->verdict != verdict || listed == MAX_LISTED ||
            repeats_reason(check, shown, listed))
            continue;
        AUTO_FREE char *subject = check_subject(check);
        AUTO_FREE char *message = check_message(check);
        section_add_note(section, tone, "%.200s: %s", subject, message);
        shown[listed++] = check;
    }
    if (listed < gate->counts[verdict])
        section_add_note(section, TONE_PLAIN, "And %s more like these; `--junit` lists them all.",
                         FORMATTED(UNIT_COUNT, gate->counts[verdict] - listed));
}

static void add_time(struct table *table, const char *name, const struct change *change) {
    if (change->trend >= TREND_SAME)
        TABLE_ADD_ROW(
            table, cell_text(name), cell_number(change->before), cell_number(change->after),
            cell_with_tone(cell_text(ratio_phrase(change->ratio).text), trend_tone(change->trend)));
}

static void add_times(struct section *section, const struct comparison *comparison) {
    static const struct column columns[] = {
        {"name", "Kernel", UNIT_TEXT},
        {"before_ns", "Baseline", UNIT_NS},
        {"after_ns", "Now", UNIT_NS},
        {"change", "Change (interval)", UNIT_TEXT},
    };
    struct table *table = SECTION_ADD_TABLE(section, "times", NULL, columns);
    VEC_FOREACH (change, &comparison->totals)
        if (change->measure == MEASURE_KERNEL_TIME)
            add_time(table, "All kernels, in all", change);
    VEC_FOREACH (pair, &comparison->kernels)
        if (table_row_count(table) <= MAX_TIMES)
            add_time(table, pair->kernel->short_name, &pair->time);
}

static const char *coverage_advice(const struct comparison *comparison) {
    const struct profile *before = comparison->before, *after = comparison->after;
    if (comparison->covered_pct >= 90)
        return "";
    if (profile_has_counters(before, false))
        return after->planned ? ""
                              : " `gpuprof run --like BASELINE` counts what the baseline counted.";
    if (!profile_has_counters(before, true))
        return " The baseline has none.";
    return profile_has_counters(after, true) ? ""
                                             : " The baseline's are from `--counters sampled`.";
}

static void note_unmatched(struct section *section, const struct comparison *comparison) {
    size_t fresh = comparison->kernels.count - comparison->before->kernels.count;
    size_t gone = comparison->kernels.count - comparison->after->kernels.count;
    if (fresh || gone)
        section_add_note(section, TONE_PLAIN, "Kernels on one side only: %zu new, %zu gone.", fresh,
                         gone);
}

static void add_verdict(struct section *section, const struct gate *gate) {
    static const char *const words[] = {"PASSED", "FAILED", "NOT JUDGED"};
    static const enum tone tones[] = {TONE_GOOD, TONE_BAD, TONE_WARNING};
    const struct comparison *comparison = gate->comparison;
    const size_t *counts = gate->counts;
    if (gate->flaw)
        return section_add_note(section, TONE_WARNING, "%s: %s.", words[gate->verdict], gate->flaw);
    section_add_note(section, tones[gate->verdict], "%s: %zu failed, %zu not judged, %zu passed.",
                     words[gate->verdict], counts[VERDICT_FAIL], counts[VERDICT_UNJUDGED],
                     counts[VERDICT_PASS]);
    const struct profile *before = comparison->before, *after = comparison->after;
    if (!before->runs)
        return;
    section_add_note(section, TONE_PLAIN, "%d run%s on %s, against %d in %s%s%s.", after->runs,
                     after->runs == 1 ? "" : "s", after->card, before->runs, before->path,
                     comparison->same_card ? "" : " on ",
                     comparison->same_card ? "" : before->card);
    if (!isnan(comparison->covered_pct))
        section_add_note(section, TONE_PLAIN, "Counters on both sides cover %s of kernel time.%s",
                         FORMATTED(UNIT_PERCENT, comparison->covered_pct),
                         coverage_advice(comparison));
    note_unmatched(section, comparison);
}

struct document *gate_document(const struct gate *gate) {
    struct document *document = document_create(NULL);
    add_verdict(document_add_section(document, "verdict", "gpuprof gate"), gate);
    list_checks(document_add_section(document, "failed", "Failed"), gate, VERDICT_FAIL);
    list_checks(document_add_section(document, "unjudged", "Not judged"), gate, VERDICT_UNJUDGED);
    if (!gate->flaw && gate->comparison->same_card)
        add_times(document_add_section(document, "times", "Time per launch"), gate->comparison);
    return document;
}
