/* Imbalance, stragglers, and how much communication hides behind compute. */
#include "analyzer/ranks.h"

#include "reports/sections.h"

static struct cell cell_or(double value, const char *reason) {
    return isnan(value) ? cell_missing(reason) : cell_number(value);
}

static void add_table(const struct report *report, struct section *section, struct ranks *ranks) {
    unsigned nccl = isnan(ranks->overlap_pct) ? COLUMN_DETAIL : 0;
    const struct column columns[] = {
        {"rank", "Rank", UNIT_ID},
        {"host", "Host", UNIT_TEXT, COLUMN_OPTIONAL},
        {"launches", "Launches", UNIT_COUNT, COLUMN_DETAIL},
        {"compute_ns", "Compute", UNIT_NS},
        {"excess_pct", "Against median", UNIT_PERCENT, COLUMN_SIGNED},
        {"communication_ns", "NCCL", UNIT_NS, nccl},
        {"overlap_ns", "Overlap", UNIT_NS, COLUMN_DETAIL},
        {"overlap_pct", "Beside compute", UNIT_PERCENT, nccl},
        {"wait_ns", "Waiting", UNIT_NS, nccl | COLUMN_OPTIONAL},
        {"collectives", "Collectives", UNIT_COUNT, COLUMN_DETAIL},
        {"times_last", "Came last", UNIT_COUNT, nccl | COLUMN_OPTIONAL},
        {"finish_ns", "Done at", UNIT_NS, COLUMN_OPTIONAL},
        {"straggler", "Straggler", UNIT_COUNT, COLUMN_DETAIL},
    };
    struct table *table = SECTION_ADD_TABLE(section, "ranks", NULL, columns);
    table->row_limit = report_row_limit(report);
    VEC_FOREACH (rank, &ranks->ranks) {
        const char *no_nccl = "it ran no NCCL kernels";
        const char *alone = "the other ranks are not in this capture: see `gpuprof merge`";
        const char *unmatched = ranks->ranks.count == 1 ? alone
                                : rank->communication_ns > 0
                                    ? "the ranks did not all run the same collectives"
                                    : no_nccl;
        enum tone tone = rank->is_straggler ? TONE_WARNING : TONE_PLAIN;
        TABLE_ADD_ROW(table, cell_with_tone(cell_number(rank->rank), tone), cell_text(rank->host),
                      cell_number(rank->launches), cell_number(rank->compute_ns),
                      cell_or(rank->excess_pct, ranks->ranks.count == 1 ? alone : NULL),
                      cell_number(rank->communication_ns), cell_number(rank->overlap_ns),
                      cell_or(rank->overlap_pct, no_nccl), cell_or(rank->wait_ns, unmatched),
                      cell_number(rank->collectives), cell_or(rank->times_last, unmatched),
                      cell_number(rank->finish_ns), cell_number(rank->is_straggler));
    }
}

static void add_straggler(struct section *section, const struct rank *rank) {
    AUTO_FREE char *lateness = isnan(rank->times_last)
                                   ? NULL
                                   : text_format(", and came last to %s of %s collectives",
                                                 FORMATTED(UNIT_COUNT, rank->times_last),
                                                 FORMATTED(UNIT_COUNT, rank->collectives));
    section_add_note(
        section, TONE_WARNING, "Rank %s is a straggler: it computes %s %s than the median rank%s.",
        FORMATTED(UNIT_ID, rank->rank), FORMATTED(UNIT_PERCENT, fabs(rank->excess_pct)),
        rank->excess_pct < 0 ? "less" : "longer", lateness ?: "");
}

struct error *section_ranks(const struct report *report, struct section *section) {
    CLEANUP(ranks_release) struct ranks ranks = {0};
    TRY(ranks_load(report->db, &ranks));
    if (!ranks.ranks.count)
        return NULL;
    bool has_several = ranks.ranks.count > 1, has_nccl = !isnan(ranks.overlap_pct);
    section_add_fact(section, "rank_count", "Ranks", UNIT_COUNT,
                     cell_number((double)ranks.ranks.count));
    section_add_fact(section, "imbalance_pct", has_several ? "Busiest over mean" : NULL,
                     UNIT_PERCENT, cell_number(ranks.imbalance_pct));
    section_add_fact(section, "imbalance_ns", has_several ? "An even split would save" : NULL,
                     UNIT_NS, cell_number(ranks.imbalance_ns));
    section_add_fact(section, "overlap_pct", has_nccl ? "NCCL time beside compute" : NULL,
                     UNIT_PERCENT, cell_number(ranks.overlap_pct));
    section_add_fact(section, "exposed_ns", has_nccl ? "NCCL time alone, for each rank" : NULL,
                     UNIT_NS, cell_number(ranks.exposed_ns));
    add_table(report, section, &ranks);
    for (size_t i = 0; i < ranks.ranks.count && i < report_row_limit(report); i++)
        if (ranks.ranks.items[i].is_straggler)
            add_straggler(section, &ranks.ranks.items[i]);
    return NULL;
}
