#include "collector/merge/merge.h"

#include <sys/param.h>

#include "collector/merge/copier.h"
#include "collector/merge/inputs.h"
#include "collector/summary.h"

struct merge {
    input_list inputs;
    struct copier *copier;
    struct summary *summary;
    int64_t wall_ns;
    int64_t exit_status; /* The first that is not 0. DB_NULL if one is unknown. */
};

static void merge_release(struct merge *merge) {
    inputs_release(&merge->inputs);
    copier_destroy(merge->copier);
    summary_destroy(merge->summary);
}

static void add_fact(struct merge *merge, const struct input *input, const struct query *fact) {
    const char *key = query_text_or(fact, 0, "");
    int loss = query_word(fact, 0, loss_kind_words, LOSS_KIND_COUNT);
    if (loss >= 0)
        summary_count_loss(merge->summary, loss, (uint64_t)MAX(query_int(fact, 1), 0));
    else if (strcmp(key, "rank") == 0 && input->rank != merge->inputs.items[0].rank)
        summary_set(merge->summary, key, NULL);
    else if (!summary_get(merge->summary, key))
        summary_set(merge->summary, key, query_text(fact, 1));
}

static struct error *add_facts(struct merge *merge, const struct input *input, sqlite3 *db) {
    QUERY(facts, db, "SELECT key, value FROM capture");
    while (!input->base && query_next(&facts))
        add_fact(merge, input, &facts);
    TRY(query_finish(&facts));

    QUERY(outcome, db,
          "SELECT (SELECT value FROM capture WHERE key = 'complete'),"
          " (SELECT value FROM capture WHERE key = 'incomplete_reason'),"
          " (SELECT value FROM capture WHERE key = 'exit_status')");
    if (!query_next(&outcome))
        return query_finish(&outcome);
    if (query_int(&outcome, 0) != 1) {
        AUTO_FREE char *reason = text_format("in %s, %s", basename(input->path),
                                             query_text_or(&outcome, 1, "something is missing"));
        AUTO_FREE char *notice = text_format("Some counters may be missing: %s.", reason);
        if (input->base)
            summary_notice(merge->summary, notice);
        else
            summary_incomplete(merge->summary, reason);
    }
    merge->exit_status = merge->exit_status ?: query_int_or(&outcome, 2, DB_NULL);

    QUERY(notices, db, "SELECT message FROM notices");
    while (query_next(&notices))
        summary_notice(merge->summary, query_text_or(&notices, 0, ""));
    return query_finish(&notices);
}

/* Counters of another model of GPU would be set against the wrong ceilings. */
static struct error *check_same_gpus(const struct input *input, sqlite3 *db) {
    static const char sql[] = "SELECT group_concat(DISTINCT name) FROM devices";
    AUTO_CLOSE_DB sqlite3 *base_db = NULL;
    TRY(db_open_capture(input->base->path, &base_db));
    QUERY(own, db, sql);
    QUERY(base, base_db, sql);
    if (query_next(&own) && query_next(&base) && query_text(&own, 0) && query_text(&base, 0) &&
        strcmp(query_text(&own, 0), query_text(&base, 0)) != 0)
        return error_create(ERROR_INPUT, "%s ran on %s and %s on %s: record both on one model",
                            input->path, query_text(&own, 0), input->base->path,
                            query_text(&base, 0));
    TRY(query_finish(&own));
    return query_finish(&base);
}

static void note_near_miss(struct merge *merge, const struct input *input) {
    const struct input *other = inputs_near_miss(&merge->inputs, input);
    if (!other)
        return;
    AUTO_FREE char *notice =
        text_format("%s and %s are not joined as one run, since their commands differ: `%s` and "
                    "`%s`. The events of both count.",
                    basename(input->path), basename(other->path), input->command, other->command);
    summary_notice(merge->summary, notice);
}

static void list_runs(struct merge *merge) {
    AUTO_FREE char *runs = NULL;
    size_t size;
    FILE *out = must(open_memstream(&runs, &size));
    VEC_FOREACH (input, &merge->inputs)
        fputs(input->runs, out);
    fclose(out);
    summary_set(merge->summary, "merged_runs", must(runs));
}

static struct error *add_input(struct merge *merge, const struct input *input) {
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    TRY(db_open_capture(input->path, &db));
    TRY(add_facts(merge, input, db));
    if (!input->base) {
        note_near_miss(merge, input);
        if (strcmp(input->command, summary_get(merge->summary, "command") ?: "") != 0)
            summary_set(merge->summary, "merged_commands", "differ");
        int64_t end_ns;
        if (!__builtin_add_overflow(input->shift_ns, input->wall_ns, &end_ns))
            merge->wall_ns = MAX(merge->wall_ns, end_ns);
        return copier_add(merge->copier, db, PART_EVENTS, input->shift_ns);
    }
    TRY(check_same_gpus(input, db));
    AUTO_FREE char *notice =
        text_format("Times are from %s alone. %s is another run of the same command, and adds "
                    "only its counters.",
                    basename(input->base->path), basename(input->path));
    summary_notice(merge->summary, notice);
    return copier_add(merge->copier, db, input->mode >= MODE_AUTO ? PART_COUNTERS : PART_SOURCE, 0);
}

struct error *merge_captures(char *const *paths, size_t count, sqlite3 *db) {
    CLEANUP(merge_release)
    struct merge merge = {.copier = copier_create(db), .summary = summary_create()};
    int64_t start_unix_ns;
    TRY(inputs_survey(paths, count, &merge.inputs));
    TRY(inputs_align(&merge.inputs, &start_unix_ns));
    VEC_FOREACH (input, &merge.inputs) {
        if (input->base)
            continue;
        TRY(add_input(&merge, input));
        VEC_FOREACH (other, &merge.inputs)
            if (other->base == input)
                TRY(add_input(&merge, other));
    }
    TRY(copier_finish(merge.copier));

    summary_set_number(merge.summary, "start_unix_ns", start_unix_ns);
    summary_set_number(merge.summary, "wall_ns", merge.wall_ns);
    summary_set_number(merge.summary, "merged_captures", (int64_t)count);
    list_runs(&merge);
    if (merge.exit_status == DB_NULL)
        summary_set(merge.summary, "exit_status", NULL);
    else
        summary_set_number(merge.summary, "exit_status", merge.exit_status);
    return summary_write(merge.summary, db);
}
