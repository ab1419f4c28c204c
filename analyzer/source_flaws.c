/* Ranks a kernel's lines by what they waste. */
#include <inttypes.h>

#include "analyzer/source.h"
#include "analyzer/units.h"

int64_t source_flaw_amount(const struct source_counts *counts, enum source_flaw flaw) {
    const int64_t amounts[FLAW_COUNT] = {
        [FLAW_STALLS] = counts->stall_samples,
        [FLAW_SECTORS] = counts->excess_sectors,
        [FLAW_BANK_CONFLICTS] = counts->excess_wavefronts,
        [FLAW_DIVERGENCE] = counts->sass[SASS_DIVERGENT],
    };
    return amounts[flaw];
}

double source_flaw_share(const struct source_kernel *kernel, const struct source_line *line,
                         enum source_flaw flaw) {
    return ratio((double)source_flaw_amount(&line->counts, flaw),
                 (double)source_flaw_amount(&kernel->counts, flaw));
}

size_t source_rank_lines(const struct source_kernel *kernel, enum source_flaw flaw,
                         const struct source_line **worst, size_t limit) {
    size_t count = 0;
    VEC_FOREACH (line, &kernel->lines) {
        int64_t amount = source_flaw_amount(&line->counts, flaw);
        size_t place = count;
        while (place && amount > source_flaw_amount(&worst[place - 1]->counts, flaw))
            place--;
        if (!amount || place == limit)
            continue;
        count += count < limit;
        memmove(&worst[place + 1], &worst[place], (count - place - 1) * sizeof *worst);
        worst[place] = line;
    }
    return count;
}

const struct source_line *source_worst_line(const struct source *source, int64_t function_id,
                                            enum source_flaw flaw) {
    const struct source_line *worst = NULL;
    VEC_FOREACH (kernel, &source->kernels)
        if (kernel->function_id == function_id)
            source_rank_lines(kernel, flaw, &worst, 1);
    return worst;
}

char *source_line_place(const struct source_line *line) {
    return line->file ? text_format("%s:%" PRId64, basename(line->file), line->line)
                      : text_format("+0x%" PRIx64, line->pc_offset);
}
