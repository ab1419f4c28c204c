#include "analyzer/ranks.h"

#include "analyzer/units.h"

/* A straggler computes this much longer than the median rank. */
#define STRAGGLER_EXCESS_PCT 10.0
#define STRAGGLER_EXCESS_NS 1e6
/* Or it is last to this share of at least this many collectives, while the others wait for this
 * share of their time on the GPU. */
#define STRAGGLER_LAST_PCT 80.0
#define STRAGGLER_COLLECTIVES 10
#define STRAGGLER_WAIT_PCT 5.0

static int by_concern(const void *left, const void *right) {
    const struct rank *a = left, *b = right;
    return ORDER(b->is_straggler, a->is_straggler)
               ?: ORDER(b->compute_ns, a->compute_ns) ?: ORDER(a->rank, b->rank);
}

static void judge(struct ranks *ranks) {
    size_t count = ranks->ranks.count;
    struct rank sum = {0};
    VEC_FOREACH (rank, &ranks->ranks) {
        sum.compute_ns += rank->compute_ns;
        sum.communication_ns += rank->communication_ns;
        sum.overlap_ns += rank->overlap_ns;
        sum.wait_ns += rank->wait_ns;
    }
    double exposed_ns = sum.communication_ns - sum.overlap_ns;
    double mean_ns = sum.compute_ns / (double)count;
    ranks->overlap_pct = percent(sum.overlap_ns, sum.communication_ns);
    ranks->exposed_ns = sum.communication_ns > 0 ? exposed_ns / (double)count : NAN;

    VEC_SORT(&ranks->ranks, by_concern);
    ranks->imbalance_ns = count > 1 ? ranks->ranks.items[0].compute_ns - mean_ns : NAN;
    ranks->imbalance_pct = percent(ranks->imbalance_ns, mean_ns);
    double median_ns = count > 1 ? ranks->ranks.items[count / 2].compute_ns : NAN;
    bool others_wait = percent(sum.wait_ns, sum.compute_ns + exposed_ns) >= STRAGGLER_WAIT_PCT;
    VEC_FOREACH (rank, &ranks->ranks) {
        rank->overlap_pct = percent(rank->overlap_ns, rank->communication_ns);
        rank->excess_pct = percent(rank->compute_ns - median_ns, median_ns);
        rank->is_straggler = (rank->excess_pct >= STRAGGLER_EXCESS_PCT &&
                              rank->compute_ns - median_ns >= STRAGGLER_EXCESS_NS) ||
                             (others_wait && rank->collectives >= STRAGGLER_COLLECTIVES &&
                              percent(rank->times_last, rank->collectives) >= STRAGGLER_LAST_PCT);
    }
    VEC_SORT(&ranks->ranks, by_concern);
}

struct error *ranks_load(sqlite3 *db, struct ranks *ranks) {
    QUERY(rows, db,
          "SELECT rank, host, launches, collectives, times_last, compute_ns, communication_ns,"
          " overlap_ns, wait_ns, finish_ns FROM rank_totals");
    while (query_next(&rows))
        *VEC_ADD(&ranks->ranks) = (struct rank){
            query_real(&rows, 0), query_copy(&rows, 1), query_real(&rows, 2), query_real(&rows, 3),
            query_real(&rows, 4), query_real(&rows, 5), query_real(&rows, 6), query_real(&rows, 7),
            query_real(&rows, 8), query_real(&rows, 9)};
    if (ranks->ranks.count)
        judge(ranks);
    return query_finish(&rows);
}

void ranks_release(struct ranks *ranks) {
    VEC_FOREACH (rank, &ranks->ranks)
        free(rank->host);
    VEC_FREE(&ranks->ranks);
}
