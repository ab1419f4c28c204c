#include "analyzer/sweep/held.h"

#include "analyzer/amount.h"
#include "common/vec.h"
#include "common/vocabulary.h"

struct hold {
    int64_t owner, start_ns, end_ns;
    int64_t before_ns; /* The sum of all earlier ones in the list. */
};

struct held {
    VEC(struct hold) holds; /* By owner, then time. None overlap, and the last ends the list. */
    size_t latest;
};

static struct hold *last_hold(const struct held *held) {
    return &held->holds.items[held->holds.count - 1];
}

static void add_hold(struct held *held, struct hold hold) {
    if (held->holds.count) {
        struct hold *last = last_hold(held);
        if (last->owner == hold.owner && hold.start_ns <= last->end_ns) {
            last->end_ns = most(last->end_ns, hold.end_ns);
            return;
        }
        hold.before_ns = amount(last->before_ns + last->end_ns - last->start_ns);
    }
    *VEC_ADD(&held->holds) = hold;
}

struct error *held_load(sqlite3 *db, enum held_kind kind, struct held **out) {
    CLEANUP(held_destroy_at) struct held *held = NEW(struct held, 1);
    QUERY(rows, db,
          "SELECT iif(?, thread_id, process_id), start_ns, duration_ns FROM spans"
          " WHERE kind != ? AND iif(kind = ?, ?, ?) ORDER BY 1, 2",
          DB_INT(kind == HELD_THREAD), DB_TEXT(span_kind_words[SPAN_MODULE_LOAD]),
          DB_TEXT(span_kind_words[SPAN_NOT_RECORDING]), DB_INT(kind != HELD_THREAD),
          DB_INT(kind != HELD_WINDOW));
    while (query_next(&rows))
        add_hold(held, (struct hold){query_amount(&rows, 0), query_amount(&rows, 1),
                                     amount(query_amount(&rows, 1) + query_amount(&rows, 2))});
    add_hold(held, (struct hold){.owner = INT64_MAX});
    TRY(query_finish(&rows));
    *out = TAKE(held);
    return NULL;
}

void held_destroy(struct held *held) {
    if (held)
        VEC_FREE(&held->holds);
    free(held);
}

static bool is_over(const struct hold *hold, int64_t owner, int64_t time_ns) {
    return hold->owner < owner || (hold->owner == owner && hold->end_ns <= time_ns);
}

/* The sum of the list up to a moment. */
static int64_t held_until(struct held *held, int64_t owner, int64_t time_ns) {
    const struct hold *holds = held->holds.items;
    size_t first = held->latest;
    if (is_over(&holds[first], owner, time_ns) ||
        (first && !is_over(&holds[first - 1], owner, time_ns))) {
        first = 0;
        for (size_t last = held->holds.count - 1; first < last;) {
            size_t middle = (first + last) / 2;
            if (is_over(&holds[middle], owner, time_ns))
                first = middle + 1;
            else
                last = middle;
        }
        held->latest = first;
    }
    const struct hold *hold = &holds[first];
    return hold->before_ns + (hold->owner == owner ? most(time_ns - hold->start_ns, 0) : 0);
}

int64_t held_ns(struct held *held, int64_t owner, int64_t start_ns, int64_t end_ns) {
    owner = amount(owner);
    int64_t before_ns = held_until(held, owner, start_ns);
    return least(amount(held_until(held, owner, end_ns) - before_ns), amount(end_ns - start_ns));
}
