#include "analyzer/rules/lines.h"

#include "analyzer/rules/bottleneck.h"

const char *const flaw_fixes[FLAW_COUNT] = {
    [FLAW_SECTORS] = "Give neighbouring threads neighbouring addresses: let threadIdx.x run along "
                     "the innermost index, keep each field in an array of its own, or go through a "
                     "tile in shared memory.",
    [FLAW_BANK_CONFLICTS] = "Pad each row of the shared array by one element, as in tile[32][33], "
                            "so that the threads of a warp reach different banks.",
    [FLAW_DIVERGENCE] = "Branch on something that a whole warp shares, such as threadIdx.x / 32, "
                        "or sort the work so that neighbouring threads take the same path.",
};

char *flaw_site(const struct inquiry *inquiry, int64_t function_id, const char *short_name,
                enum source_flaw flaw) {
    const struct source_line *line = source_worst_line(&inquiry->source, function_id, flaw);
    if (!line || !line->file)
        return NULL;
    AUTO_FREE char *place = source_line_place(line);
    return text_format("%s at %s", short_name, place);
}

/* NULL if the kernel wastes too little. */
static char *describe(const struct source_counts *counts, enum source_flaw flaw) {
    const int64_t *sass = counts->sass;
    const struct {
        double share, limit;
        const char *what;
    } wastes[FLAW_COUNT] = {
        [FLAW_SECTORS] = {ratio(counts->excess_sectors, sass[SASS_SECTORS]), WASTEFUL_SECTORS,
                          "of the sectors that it moves would not be needed if coalesced"},
        [FLAW_BANK_CONFLICTS] = {ratio(counts->excess_wavefronts, sass[SASS_WAVEFRONTS]),
                                 WASTEFUL_WAVEFRONTS, "of its shared-memory passes are repeats"},
        [FLAW_DIVERGENCE] = {1 - ratio(sass[SASS_THREAD_INSTRUCTIONS],
                                       sass[SASS_WARP_INSTRUCTIONS]) /
                                     WARP_THREADS,
                             WASTEFUL_LANES, "of a warp's threads sit out its average instruction"},
    };
    if (!(wastes[flaw].share >= wastes[flaw].limit))
        return NULL;
    return text_format("%s %s.", FORMATTED(UNIT_PERCENT, 100 * wastes[flaw].share),
                       wastes[flaw].what);
}

void inquiry_judge_lines(struct inquiry *inquiry) {
    if (inquiry->kernels->measurements.count)
        return;
    for (inquiry->rule = rule_table; inquiry->rule->name; inquiry->rule++) {
        enum source_flaw flaw = inquiry->rule->flaw;
        /* Every kernel stalls somewhere, so stalls alone show no flaw. */
        if (!inquiry->rule->judge || flaw == FLAW_COUNT || flaw == FLAW_STALLS)
            continue;
        VEC_FOREACH (kernel, &inquiry->source.kernels) {
            AUTO_FREE char *name =
                kernel_set_short_name(inquiry->kernels, kernel->function_id, kernel->name);
            AUTO_FREE char *site = flaw_site(inquiry, kernel->function_id, name, flaw);
            char *evidence = site ? describe(&kernel->counts, flaw) : NULL;
            if (evidence)
                inquiry_raise(
                    inquiry, (struct candidate){.subject = text_copy(kernel->name),
                                                .site = TAKE(site),
                                                .evidence = evidence,
                                                .fix = text_copy(flaw_fixes[flaw]),
                                                .weight = source_flaw_amount(&kernel->counts, flaw),
                                                .function_id = kernel->function_id});
        }
    }
}
