#include "analyzer/gate/gate.h"

#include <fnmatch.h>

#include "analyzer/gate/limit.h"
#include "common/nearest.h"

/* Each takes a pass over the capture's ranges. */
#define MAX_RANGES_EXPLAINED 20

/* The run, a kernel or a range of the new side. */
struct target {
    enum scope scope;
    const char *name;
    const struct kernel_pair *pair;
    const struct subject *before, *after;
};

/* How far a rule of the file got. */
enum reach { REACH_NOTHING, REACH_MATCHED, REACH_JUDGED };

struct judge {
    struct gate *gate;
    const struct rules *rules;
    enum reach *reach; /* By rule. */
};

static bool name_matches(const char *pattern, const char *name) {
    return !strcmp(pattern, name) || !fnmatch(pattern, name, 0);
}

static bool target_matches(const struct target *target, const char *base_name,
                           const struct rule *rule) {
    if (rule->scope != target->scope || !target->name)
        return rule->scope == target->scope;
    if (name_matches(rule->pattern, target->name))
        return true;
    const struct profile_kernel *kernel = target->pair ? target->pair->after : NULL;
    return kernel &&
           (name_matches(rule->pattern, base_name) || name_matches(rule->pattern, kernel->name) ||
            !strcmp(rule->pattern, kernel->mangled));
}

static struct change evaluate(const struct comparison *comparison, const struct target *target,
                              const struct rule *rule) {
    const struct kernel_pair *pair = target->pair;
    if (rule->kind != RULE_TOLERANCE)
        return pair ? kernel_limit(pair, rule) : subject_limit(target->before, target->after, rule);
    if (!comparison->before->runs)
        return change_unknown(rule->measure, "a tolerance needs --baseline");
    if (pair && pair->before)
        return kernel_change(comparison, pair, rule->measure, rule->tolerance);
    if (target->before)
        return subject_change(comparison, target->before, target->after, rule->measure,
                              rule->tolerance);
    /* What is new has not got worse. The rules of the run answer for it. */
    struct change change = change_unknown(rule->measure, NULL);
    change.trend = TREND_NOT_APPLICABLE;
    return change;
}

static const struct change *find_cause(const struct kernel_pair *pair, enum measure measure) {
    VEC_FOREACH (change, &pair->moved)
        if (change->trend == TREND_WORSE && change->measure != measure &&
            (change->measure != MEASURE_LAUNCHES || measure == MEASURE_KERNEL_TIME))
            return change;
    return NULL;
}

static void explain(struct gate *gate, const struct target *target, struct check *check) {
    const struct comparison *comparison = gate->comparison;
    enum measure measure = check->rule->measure;
    bool has_too_much = check->verdict == VERDICT_FAIL && check->rule->kind != RULE_MIN;
    if (target->pair) {
        check->culprit = (struct culprit){target->pair, target->pair->after->site};
    } else if (has_too_much && target->scope == SCOPE_RUN) {
        check->culprit = comparison_culprit(comparison, measure);
    } else if (has_too_much && gate->ranges_explained++ < MAX_RANGES_EXPLAINED) {
        struct culprit grown = check->rule->kind == RULE_TOLERANCE
                                   ? comparison_culprit(comparison, measure)
                                   : (struct culprit){0};
        /* The verdict stands without a culprit. */
        error_destroy(comparison_range_culprit(comparison, target->name, measure, grown,
                                               &check->culprit, &check->range_site));
    }
    if (check->culprit.kernel && check->verdict == VERDICT_FAIL)
        check->cause = find_cause(check->culprit.kernel, measure);
}

static void add_check(struct gate *gate, struct check check) {
    gate->counts[check.verdict]++;
    *VEC_ADD(&gate->checks) = check;
}

/* Gives false if the rule has nothing to say of the target. */
static bool apply(struct gate *gate, const struct target *target, const struct rule *rule) {
    struct check check = {VERDICT_PASS, rule, target->name,
                          evaluate(gate->comparison, target, rule)};
    /* The default rules compare a metric only where both sides have it. */
    if (!rule->line && rule->measure >= MEASURE_FIRST_METRIC)
        check.change.missing = NULL;
    if (check.change.trend == TREND_WORSE)
        check.verdict = VERDICT_FAIL;
    else if (check.change.missing)
        check.verdict = VERDICT_UNJUDGED;
    else if (check.change.trend < TREND_SAME)
        return false;
    explain(gate, target, &check);
    add_check(gate, check);
    return true;
}

static bool has_exact(const struct profile_shape *shape, enum measure measure) {
    for (size_t i = 0; shape && i < shape->measurements.count; i++) {
        const struct profile_measurement *measurement = &shape->measurements.items[i];
        if (measurement->ordinals && measurement->metrics[measure - MEASURE_FIRST_METRIC].runs)
            return true;
    }
    return false;
}

/* Why a run made with `--like` lacks a metric that a shape's partner has, or NULL. */
static const char *broken_plan(const struct kernel_pair *pair, enum measure measure) {
    VEC_FOREACH (shapes, &pair->shapes)
        if (shapes->after && has_exact(shapes->before, measure) &&
            !has_exact(shapes->after, measure))
            return shapes->after->skip_reason ?: "the run lacks counters that --like asked for";
    return NULL;
}

static void apply_default(struct gate *gate, const struct target *target, const struct rule *rule) {
    const char *missing =
        target->pair && gate->comparison->after->planned && measure_needs_counters(rule->measure)
            ? broken_plan(target->pair, rule->measure)
            : NULL;
    if (missing)
        add_check(gate, (struct check){VERDICT_UNJUDGED,
                                       rule,
                                       target->name,
                                       change_unknown(rule->measure, missing),
                                       {target->pair, target->pair->after->site}});
    else
        apply(gate, target, rule);
}

/* Every limit holds. Of the tolerances for one measure, the last in the file does. */
static void judge_target(struct judge *judge, struct target target) {
    AUTO_FREE char *base_name = target.pair ? profile_kernel_base_name(target.pair->after) : NULL;
    const struct rule *rules = judge->rules->list.items;
    const struct rule *tolerances[MEASURE_COUNT] = {0};
    for (size_t i = 0; i < judge->rules->list.count; i++) {
        const struct rule *rule = &rules[i];
        if (!target_matches(&target, base_name, rule))
            continue;
        judge->reach[i] = judge->reach[i] ?: REACH_MATCHED;
        if (rule->kind == RULE_TOLERANCE || rule->kind == RULE_OFF) {
            if (tolerances[rule->measure])
                judge->reach[tolerances[rule->measure] - rules] = REACH_JUDGED;
            tolerances[rule->measure] = rule;
        } else if (apply(judge->gate, &target, rule))
            judge->reach[i] = REACH_JUDGED;
    }
    VEC_FOREACH (rule, &judge->gate->defaults)
        if (rule->scope == target.scope && !tolerances[rule->measure])
            apply_default(judge->gate, &target, rule);
    for (int measure = 0; measure < MEASURE_COUNT; measure++) {
        const struct rule *rule = tolerances[measure];
        if (rule && (rule->kind == RULE_OFF || apply(judge->gate, &target, rule)))
            judge->reach[rule - rules] = REACH_JUDGED;
    }
}

static struct error *refuse_unmatched(const struct profile *profile, const struct rule *rule) {
    struct nearest search = {rule->pattern};
    if (rule->scope == SCOPE_KERNEL)
        VEC_FOREACH (kernel, &profile->kernels)
            nearest_consider(&search, kernel->short_name);
    else
        VEC_FOREACH (range, &profile->ranges)
            nearest_consider(&search, range->name);
    return error_create(ERROR_INPUT, "line %d: no %s of %s matches '%s'%s%s%s", rule->line,
                        scope_word(rule->scope), profile->path, rule->pattern,
                        search.name ? "; the nearest is '" : "", search.name ?: "",
                        search.name ? "'" : "");
}

/* A rule that judged nothing, or that may have missed something, has not passed. */
static const char *shortfall(const struct comparison *comparison, const struct rule *rule,
                             enum reach reach) {
    if (reach == REACH_MATCHED)
        return "nothing that it matches has this metric, or is in the baseline";
    if (rule->scope == SCOPE_RANGE && rule->kind != RULE_OFF &&
        comparison->after->ranges_left_off && strpbrk(rule->pattern, "*?["))
        return "the capture has too many names of ranges to search by pattern; name the range";
    return NULL;
}

static struct error *judge_all(struct judge *judge) {
    const struct comparison *comparison = judge->gate->comparison;
    judge_target(judge, (struct target){SCOPE_RUN, .before = &comparison->before->run,
                                        .after = &comparison->after->run});
    VEC_FOREACH (pair, &comparison->kernels)
        if (pair->after)
            judge_target(judge, (struct target){SCOPE_KERNEL, pair->after->short_name, pair});
    VEC_FOREACH (range, &comparison->ranges)
        if (range->after)
            judge_target(judge, (struct target){SCOPE_RANGE, range->name, NULL, range->before,
                                                range->after});
    VEC_FOREACH (rule, &judge->rules->list) {
        enum reach reach = judge->reach[rule - judge->rules->list.items];
        if (reach == REACH_NOTHING)
            return refuse_unmatched(comparison->after, rule);
        const char *missing = shortfall(comparison, rule, reach);
        if (missing)
            add_check(judge->gate, (struct check){VERDICT_UNJUDGED, rule, rule->pattern,
                                                  change_unknown(rule->measure, missing)});
    }
    return NULL;
}

/* Against another program, every total that happened to be lower would pass. */
static const char *strangers(const struct comparison *comparison) {
    size_t before = comparison->before->kernels.count, after = comparison->after->kernels.count;
    return before && after && comparison->kernels.count == before + after
               ? "the run and the baseline have no kernel in common; check its path, or make a new "
                 "baseline"
               : NULL;
}

struct error *gate_judge(const struct comparison *comparison, const struct rules *rules,
                         struct gate **out) {
    CLEANUP(gate_destroy_at) struct gate *gate = NEW(struct gate, 1);
    gate->comparison = comparison;
    gate->flaw = comparison->after->flaw ?: comparison->before->flaw ?: comparison->mismatch;
    gate->flaw = gate->flaw ?: strangers(comparison);
    for (const struct watch *watch = watch_table; watch < watch_table + watch_count; watch++)
        if (watch->gated && comparison->before->runs && !rules->without_defaults)
            *VEC_ADD(&gate->defaults) = (struct rule){.scope = watch->scope,
                                                      .measure = watch->measure,
                                                      .kind = RULE_TOLERANCE,
                                                      .tolerance = watch->tolerance};

    AUTO_FREE enum reach *reach = NEW(enum reach, rules->list.count);
    if (!gate->flaw)
        TRY(judge_all(&(struct judge){gate, rules, reach}));
    if (!gate->flaw && !gate->checks.count)
        gate->flaw = "there is no rule to judge by";
    gate->verdict = gate->counts[VERDICT_FAIL]                     ? VERDICT_FAIL
                    : gate->counts[VERDICT_UNJUDGED] || gate->flaw ? VERDICT_UNJUDGED
                                                                   : VERDICT_PASS;
    *out = TAKE(gate);
    return NULL;
}

void gate_destroy(struct gate *gate) {
    if (!gate)
        return;
    VEC_FOREACH (check, &gate->checks)
        free(check->range_site);
    VEC_FREE(&gate->checks);
    VEC_FREE(&gate->defaults);
    free(gate);
}
