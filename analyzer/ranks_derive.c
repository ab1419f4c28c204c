/* A collective ends together in all ranks, so the rank in which it is shortest came last, and the
 * others spent the difference waiting. That holds however well the clocks agree. */
#include "analyzer/amount.h"
#include "analyzer/ranks.h"
#include "analyzer/sweep/actors.h"
#include "analyzer/sweep/events.h"
#include "common/collectives.h"

enum kernel_kind { KERNEL_COMPUTE, KERNEL_COMMUNICATION, KERNEL_COLLECTIVE };

struct coverage {
    int64_t until_ns, total_ns;
};

struct rank_sums {
    int64_t rank, first_process;
    struct coverage compute, communication;
    int64_t launches, overlap_ns, collective_ns, times_last;
    size_t collectives;
};

/* The nth collective of every rank. */
struct collective {
    int64_t shortest_ns;
    struct rank_sums *last;
};

struct tally {
    struct actors actors;
    VEC(struct rank_sums) ranks;
    size_t *process_ranks; /* By process id: an index into `ranks`, plus 1. */
    VEC(uint8_t) shape_kinds;
    VEC(struct collective) collectives;
};

static void tally_release(struct tally *tally) {
    actors_clear(&tally->actors);
    VEC_FREE(&tally->ranks);
    free(tally->process_ranks);
    VEC_FREE(&tally->shape_kinds);
    VEC_FREE(&tally->collectives);
}

static struct error *load_kinds(struct tally *tally, sqlite3 *db) {
    QUERY(shapes, db,
          "SELECT s.id, " SQL_IS_COLLECTIVE " FROM shapes s JOIN functions f ON f.id = function_id"
          " WHERE " SQL_IS_COMMUNICATION " AND s.id BETWEEN 1 AND (SELECT count(*) FROM shapes)");
    while (query_next(&shapes)) {
        size_t id = (size_t)query_int(&shapes, 0);
        while (tally->shape_kinds.count <= id)
            VEC_ADD(&tally->shape_kinds);
        tally->shape_kinds.items[id] =
            query_int(&shapes, 1) ? KERNEL_COLLECTIVE : KERNEL_COMMUNICATION;
    }
    return query_finish(&shapes);
}

/* Where there are ranks, a process without one, such as a launcher, is not part of the job. */
static struct error *load_ranks(struct tally *tally, sqlite3 *db) {
    TRY(actors_load(db, &tally->actors));
    tally->process_ranks = NEW(size_t, tally->actors.process_count);
    QUERY(processes, db,
          "SELECT id, rank FROM processes"
          " WHERE rank IS NOT NULL OR (SELECT count(rank) FROM processes) = 0 ORDER BY rank, id");
    while (query_next(&processes)) {
        int64_t id = query_int(&processes, 0), rank = query_int_or(&processes, 1, DB_NULL);
        if (!tally->ranks.count || tally->ranks.items[tally->ranks.count - 1].rank != rank)
            *VEC_ADD(&tally->ranks) = (struct rank_sums){rank, id};
        if (actor_index(id, tally->actors.process_count))
            tally->process_ranks[id] = tally->ranks.count;
    }
    return query_finish(&processes);
}

static void add_collective(struct tally *tally, struct rank_sums *rank, int64_t duration_ns) {
    if (rank->collectives == tally->collectives.count)
        VEC_ADD(&tally->collectives);
    struct collective *collective = &tally->collectives.items[rank->collectives++];
    if (!collective->last || duration_ns < collective->shortest_ns)
        *collective = (struct collective){duration_ns, rank};
    amount_add(&rank->collective_ns, duration_ns);
}

/* Launches come in order of their start, so all that is running began before this one. */
static void add_launch(struct tally *tally, const struct event_row *launch) {
    size_t place = tally->process_ranks[actors_stream(&tally->actors, launch->owner)->process];
    if (!place)
        return;
    struct rank_sums *rank = &tally->ranks.items[place - 1];
    size_t shape = (size_t)launch->work.shape_id;
    enum kernel_kind kind =
        shape < tally->shape_kinds.count ? tally->shape_kinds.items[shape] : KERNEL_COMPUTE;
    struct coverage *own = kind == KERNEL_COMPUTE ? &rank->compute : &rank->communication;
    const struct coverage *other = kind == KERNEL_COMPUTE ? &rank->communication : &rank->compute;
    int64_t from_ns = most(launch->start_ns, own->until_ns);
    own->total_ns += most(launch->end_ns - from_ns, 0);
    rank->overlap_ns += most(least(launch->end_ns, other->until_ns) - from_ns, 0);
    own->until_ns = most(own->until_ns, launch->end_ns);
    rank->launches++;
    if (kind == KERNEL_COLLECTIVE)
        add_collective(tally, rank, launch->end_ns - launch->start_ns);
}

static struct error *store(struct tally *tally, sqlite3 *db) {
    bool is_matched = tally->ranks.count > 1 && tally->collectives.count;
    VEC_FOREACH (rank, &tally->ranks)
        is_matched &= rank->collectives == tally->collectives.count;
    int64_t unavoidable_ns = 0;
    VEC_FOREACH (collective, &tally->collectives) {
        amount_add(&unavoidable_ns, collective->shortest_ns);
        collective->last->times_last++;
    }
    QUERY(insert, db,
          "INSERT INTO rank_totals"
          " VALUES (?, (SELECT host FROM processes WHERE id = ?), ?, ?, ?, ?, ?, ?, ?, ?)");
    VEC_FOREACH (rank, &tally->ranks)
        QUERY_RUN(&insert, DB_INT(rank->rank), DB_INT(rank->first_process), DB_INT(rank->launches),
                  DB_INT(rank->compute.total_ns), DB_INT(rank->communication.total_ns),
                  DB_INT(rank->overlap_ns),
                  DB_ID(most(rank->compute.until_ns, rank->communication.until_ns)),
                  DB_INT(rank->collectives),
                  DB_INT(is_matched ? rank->collective_ns - unavoidable_ns : DB_NULL),
                  DB_INT(is_matched ? rank->times_last : DB_NULL));
    return query_finish(&insert);
}

struct error *ranks_derive(sqlite3 *db) {
    TRY(db_execute(db, "DELETE FROM rank_totals"));
    CLEANUP(tally_release) struct tally tally = {0};
    int64_t rank_count;
    TRY(db_read_int(db, "SELECT count(DISTINCT rank) FROM processes", &rank_count));
    TRY(load_kinds(&tally, db));
    if (rank_count < 2 && !tally.shape_kinds.count)
        return NULL;
    TRY(load_ranks(&tally, db));
    CLEANUP(events_destroy_at)
    struct events *events = events_create(db, (struct event_choice){1U << TRACK_LAUNCHES});
    for (struct event event; events_next(events, &event);)
        if (!event.is_call)
            add_launch(&tally, event.row);
    TRY(events_finish(events));
    return store(&tally, db);
}
