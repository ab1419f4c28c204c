#include "reports/compare/check_text.h"

#include "reports/compare/phrases.h"

char *check_subject(const struct check *check) {
    return text_format("%s%s%s", scope_word(check->rule->scope), check->subject ? " " : "",
                       check->subject ?: "");
}

char *check_rule(const struct check *check) {
    const struct rule *rule = check->rule;
    return text_format("%s.%s", measure_info(rule->measure).name, rule_kind_words[rule->kind]);
}

static void put_tolerance(FILE *out, const struct rule *rule) {
    struct tolerance tolerance = rule->tolerance;
    enum unit unit = measure_info(rule->measure).unit;
    fputs(rule->line ? "the tolerance is " : "the default tolerance is ", out);
    if (tolerance.relative)
        fprintf(out, "%g%%%s", 100 * tolerance.relative, tolerance.absolute ? " or " : "");
    if (tolerance.absolute && unit == UNIT_PERCENT)
        fprintf(out, "%g points", tolerance.absolute);
    else if (tolerance.absolute || !tolerance.relative)
        fputs(tolerance.absolute ? FORMATTED(unit, tolerance.absolute) : "0", out);
}

static void put_values(FILE *out, const struct check *check) {
    const struct change *change = &check->change;
    const struct rule *rule = check->rule;
    if (rule->kind == RULE_TOLERANCE) {
        put_change(out, change);
        /* A step too small to show as a percentage is plain from the values. */
        if (fabs(change->ratio.value - 1) >= 0.0005 || !isnan(change->ratio.low))
            fprintf(out, ", %s", ratio_phrase(change->ratio).text);
        fputs("; ", out);
        put_tolerance(out, rule);
        return;
    }
    fprintf(out, "%s is %s", measure_info(rule->measure).name,
            value_phrase(rule->measure, change->after, rule->limit).text);
    if (!isnan(change->before))
        fprintf(out, " (was %s)", value_phrase(rule->measure, change->before, change->after).text);
    fprintf(out, "; the %s is %s", rule_kind_words[rule->kind],
            value_phrase(rule->measure, rule->limit, change->after).text);
}

static void put_culprit(FILE *out, const struct check *check) {
    const struct kernel_pair *pair = check->culprit.kernel;
    const char *site = check->culprit.site;
    if (check->rule->scope == SCOPE_KERNEL) {
        if (check->change.shape)
            fprintf(out, " Shape %s.", launch_phrase(check->change.shape).text);
        if (site)
            fprintf(out, " Launched in %s.", site);
    } else if (pair)
        fprintf(out, " Most of it is %skernel %s%s%s.", check->culprit.is_new ? "the new " : "",
                pair->kernel->short_name, site ? ", launched in " : "", site ?: "");
    else if (site)
        fprintf(out, " Most of it is in %s.", site);

    if (check->cause) {
        fputs(" With it, ", out);
        put_change(out, check->cause);
        fputc('.', out);
    } else if (pair && pair->before && measure_info(check->rule->measure).unit == UNIT_NS)
        fputs(pair->covered_ns > 0 ? " No counter got worse with it."
                                   : " It has no counters on both sides to explain it.",
              out);
}

char *check_message(const struct check *check) {
    char *text;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));
    if (check->verdict == VERDICT_UNJUDGED)
        fprintf(out, "%s cannot be judged: %s", measure_info(check->rule->measure).name,
                check->change.missing);
    else
        put_values(out, check);
    if (check->rule->line)
        fprintf(out, " (line %d)", check->rule->line);
    fputc('.', out);
    if (check->verdict == VERDICT_FAIL)
        put_culprit(out, check);
    fclose(out);
    return text;
}
