#include "analyzer/findings.h"

#include "analyzer/amount.h"
#include "analyzer/names.h"
#include "analyzer/rules/rule.h"
#include "common/shell.h"

static const struct rule *find_rule(const char *name) {
    const struct rule *rule = rule_table;
    while (rule->name && strcmp(rule->name, name) != 0)
        rule++;
    return rule;
}

/* It names the kernel, since CUPTI before 13.1 counts the sectors of only one. */
static char *source_command(const char *mode, const char *kernel, const char *program) {
    if (!mode)
        return NULL;
    AUTO_FREE char *name = kernel_short_name(kernel);
    name[strcspn(name, "<")] = '\0';
    AUTO_FREE char *options = SHELL_LINE("--source", mode, "--kernel", name);
    return text_format("gpuprof run %s -- %s", options, program);
}

struct error *findings_load(sqlite3 *db, const struct kernel_set *kernels,
                            struct findings *findings) {
    QUERY(rows, db,
          "SELECT rule, subject, site, saving_ns, stake_ns, evidence, fix, function_id, shape_id,"
          "  stack_id, allocation_id, source_mode,"
          "  coalesce((SELECT value FROM capture WHERE key = 'command' AND NOT EXISTS"
          "   (SELECT 1 FROM capture WHERE key = 'merged_commands')), 'PROGRAM')"
          " FROM findings ORDER BY id");
    while (query_next(&rows)) {
        const char *name = query_text_or(&rows, 0, ""), *subject = query_text_or(&rows, 1, "");
        const struct rule *rule = find_rule(name);
        *VEC_ADD(&findings->list) = (struct finding){
            .rule = text_copy(name),
            .title = text_copy(rule->title ?: name),
            .section = text_copy(rule->section),
            .subject = text_copy(subject),
            .short_subject = rule->judge
                                 ? kernel_set_short_name(kernels, query_int(&rows, 7), subject)
                                 : text_copy(subject),
            .site = query_copy(&rows, 2),
            .is_priced = !query_is_null(&rows, 3),
            .saving_ns = query_amount(&rows, 3),
            .stake_ns = query_amount(&rows, 4),
            .evidence = query_copy(&rows, 5),
            .fix = query_copy(&rows, 6),
            .function_id = query_int(&rows, 7),
            .shape_id = query_int(&rows, 8),
            .stack_id = query_int(&rows, 9),
            .allocation_id = query_int(&rows, 10),
            .command = source_command(query_text(&rows, 11), subject, query_text_or(&rows, 12, "")),
        };
    }
    return query_finish(&rows);
}

void findings_clear(struct findings *findings) {
    VEC_FOREACH (finding, &findings->list) {
        char *texts[] = {finding->rule,     finding->title,         finding->section,
                         finding->subject,  finding->short_subject, finding->site,
                         finding->evidence, finding->fix,           finding->command};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            free(texts[i]);
    }
    VEC_FREE(&findings->list);
}
