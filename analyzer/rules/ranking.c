/* Runs the rules, keeps what is worth the user's time, and stores it in order. */
#include "analyzer/amount.h"
#include "analyzer/rules/lines.h"

/* A rule on the whole run must save more than launches vary by, and this share of the time that the
 * GPU works or is held up by calls. Host work is left out: it may be seconds of setting up. */
#define MIN_RUN_SHARE 0.03
#define MIN_RUN_SAVING_NS 200000
#define MAX_PER_RULE 10

static void inquiry_clear(struct inquiry *inquiry) {
    VEC_FOREACH (candidate, &inquiry->candidates) {
        free(candidate->subject);
        free(candidate->site);
        free(candidate->evidence);
        free(candidate->fix);
    }
    VEC_FREE(&inquiry->candidates);
    source_clear(&inquiry->source);
    unified_clear(&inquiry->unified);
    memory_clear(&inquiry->memory);
    timeline_clear(&inquiry->timeline);
    kernel_set_destroy(inquiry->kernels);
}

static struct error *inquire(struct inquiry *inquiry) {
    TRY(kernel_set_load(inquiry->db, &inquiry->kernels));
    TRY(timeline_load(inquiry->db, &inquiry->timeline));
    TRY(memory_load(inquiry->db, &inquiry->memory));
    TRY(unified_load(inquiry->db, &inquiry->unified));
    TRY(source_load(inquiry->db, &inquiry->source));
    TRY(inquiry_judge_kernels(inquiry));
    inquiry_judge_lines(inquiry);
    for (inquiry->rule = rule_table; inquiry->rule->name; inquiry->rule++)
        if (inquiry->rule->check)
            TRY(inquiry->rule->check(inquiry));
    return NULL;
}

static bool is_worth_raising(const struct inquiry *inquiry, const struct candidate *candidate) {
    if (candidate->rule->urgency != URGENCY_TIMED || candidate->rule->judge)
        return true;
    const struct time_split *whole = &inquiry->timeline.whole;
    double active_ns = whole->busy_ns + whole->part_ns[TIME_MIGRATIONS] +
                       whole->idle_ns[IDLE_LAUNCH] + whole->idle_ns[IDLE_SYNC] +
                       whole->idle_ns[IDLE_ALLOC];
    return candidate->saving_ns >= fmax(MIN_RUN_SHARE * active_ns, MIN_RUN_SAVING_NS);
}

static int compare_text(const char *a, const char *b) {
    return strcmp(a ?: "", b ?: "");
}

static int most_urgent_first(const void *left, const void *right) {
    const struct candidate *a = left, *b = right;
    return ORDER(b->rule->urgency, a->rule->urgency) ?: ORDER(b->saving_ns, a->saving_ns)
        ?: ORDER(b->weight, a->weight) ?: ORDER(a->rule, b->rule)
        ?: compare_text(a->site, b->site) ?: compare_text(a->subject, b->subject);
}

/* GPUs work side by side, so a flaw that several have saves what it saves on the worst of them. */
static bool is_repeat(const struct candidate *a, const struct candidate *b) {
    return a->rule == b->rule && compare_text(a->site, b->site) == 0 &&
           compare_text(a->subject, b->subject) == 0;
}

static struct error *store(struct inquiry *inquiry) {
    QUERY(insert, inquiry->db,
          "INSERT INTO findings VALUES"
          " (NULL, ?1, ?2, ?3, ?4, ?6 || ' ' || ?7, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)");
    VEC(const struct candidate *) kept = {0};
    VEC_FOREACH (next, &inquiry->candidates) {
        size_t of_rule = 0;
        bool repeated = false;
        VEC_FOREACH (earlier, &kept) {
            of_rule += (*earlier)->rule == next->rule;
            repeated |= is_repeat(*earlier, next);
        }
        if (repeated || of_rule == MAX_PER_RULE || !is_worth_raising(inquiry, next))
            continue;
        *VEC_ADD(&kept) = next;
        bool is_priced = next->stake_ns > 0 || next->rule->urgency != URGENCY_TIMED;
        QUERY_RUN(&insert, DB_TEXT(next->rule->name), DB_TEXT(next->subject), DB_TEXT(next->site),
                  DB_REAL(is_priced ? round(next->saving_ns) : NAN),
                  DB_REAL(is_priced ? round(next->stake_ns) : NAN), DB_TEXT(next->evidence),
                  DB_TEXT(next->fix), DB_TEXT(next->source_mode), DB_ID(next->function_id),
                  DB_ID(next->shape_id), DB_ID(next->stack_id), DB_ID(next->allocation_id));
    }
    VEC_FREE(&kept);
    return query_finish(&insert);
}

struct error *findings_derive(sqlite3 *db) {
    TRY(db_execute(db, "DELETE FROM findings"));
    CLEANUP(inquiry_clear) struct inquiry inquiry = {.db = db};
    TRY(inquire(&inquiry));
    VEC_SORT(&inquiry.candidates, most_urgent_first);
    return store(&inquiry);
}
