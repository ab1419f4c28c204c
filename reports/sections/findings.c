/* What to fix first. */
#include "analyzer/findings.h"
#include "reports/sections.h"

/* The end of a run shows this many. */
#define BRIEF_FINDINGS 3

struct error *section_findings(const struct report *report, struct section *section) {
    static const struct column columns[] = {
        {"rank", "#", UNIT_COUNT},
        {"saving_ns", "Saves", UNIT_NS},
        {"rule", "Finding", UNIT_TEXT},
        {"site", "Site", UNIT_TEXT},
        {"subject", "Subject", UNIT_TEXT, COLUMN_OPTIONAL},
        {"stake_ns", "Of", UNIT_NS, COLUMN_DETAIL},
        {"evidence", NULL, UNIT_TEXT, COLUMN_PROSE},
        {"fix", "Fix", UNIT_TEXT, COLUMN_PROSE},
        {"command", "To find the kernel's line", UNIT_TEXT, COLUMN_PROSE},
    };
    CLEANUP(findings_clear) struct findings findings = {0};
    TRY(findings_load(report->db, report->kernels, &findings));
    struct table *table = SECTION_ADD_TABLE(section, "findings", NULL, columns);
    table->row_limit = report->brief ? BRIEF_FINDINGS : report_row_limit(report);
    VEC_FOREACH (finding, &findings.list) {
        struct cell saving = cell_missing("this run has no times: merge it with a default run"),
                    stake = saving;
        if (finding->is_priced) {
            saving = cell_with_tone(cell_number(finding->saving_ns), TONE_GOOD);
            saving.brief = finding->saving_ns ? NULL : "-";
            stake = cell_number(finding->stake_ns);
        }
        AUTO_FREE char *command = finding->command ? text_format("`%s`", finding->command) : NULL;
        TABLE_ADD_ROW(table, cell_number(finding - findings.list.items + 1), saving,
                      cell_with_tone(cell_name(finding->title, finding->rule), TONE_WARNING),
                      cell_text(finding->site), cell_name(finding->short_subject, finding->subject),
                      stake, cell_text(finding->evidence), cell_text(finding->fix),
                      cell_name(command, finding->command));
    }
    if (!findings.list.count && report->kernels->shapes.count)
        section_add_note(section, TONE_PLAIN, "No rule found anything worth fixing%s.",
                         report->kernels->measurements.count
                             ? ""
                             : ", but most rules on kernels need counters, and there are none");
    return NULL;
}
