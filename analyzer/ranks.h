/* How evenly the ranks of a job share its work, and how much of their communication is hidden. */
#pragma once

#include "common/vec.h"
#include "db/query.h"

/* A row of `rank_totals`. What is unknown is NAN. */
struct rank {
    double rank;
    char *host;
    double launches, collectives, times_last;
    double compute_ns, communication_ns, overlap_ns, wait_ns, finish_ns;

    double overlap_pct; /* Of its communication. */
    double excess_pct;  /* Of its compute over the median rank's. */
    bool is_straggler;  /* It computes clearly longer than most, or is nearly always last. */
};

struct ranks {
    VEC(struct rank) ranks; /* Stragglers first, then by compute time, longest first. */
    double imbalance_pct;   /* Of the longest compute time over the mean. */
    double imbalance_ns;    /* What an even split would save. */
    double overlap_pct;     /* Of all communication. */
    double exposed_ns;      /* Communication with no compute beside it, as a mean over ranks. */
};

/* A derive step. */
struct error *ranks_derive(sqlite3 *db);

struct error *ranks_load(sqlite3 *db, struct ranks *ranks);
void ranks_release(struct ranks *ranks);
