/* What a reader must know before trusting the rest. */
#include "reports/sections.h"

struct error *section_notices(const struct report *report, struct section *section) {
    const struct capture *capture = report->kernels->capture;
    section_add_fact(section, "complete", NULL, UNIT_COUNT, cell_number(capture->complete));
    section_add_fact(section, "lost_records", NULL, UNIT_COUNT, cell_number(capture->lost_records));
    for (enum loss_kind loss = 0; loss < LOSS_KIND_COUNT; loss++)
        section_add_fact(section, loss_kind_words[loss], NULL, UNIT_COUNT,
                         cell_number(capture->losses[loss]));

    if (!capture->complete)
        section_add_note(section, TONE_BAD, "This capture is incomplete: %s.",
                         capture->incomplete_reason ?: "its recording was never finished");
    if (capture->lost_records > 0)
        section_add_note(section, TONE_BAD,
                         "Lost records: %s (%s dropped, %s incomplete, %s without times). Totals "
                         "leave out what was lost.",
                         FORMATTED(UNIT_COUNT, capture->lost_records),
                         FORMATTED(UNIT_COUNT, capture->losses[LOSS_DROPPED]),
                         FORMATTED(UNIT_COUNT, capture->losses[LOSS_INCOMPLETE]),
                         FORMATTED(UNIT_COUNT, capture->losses[LOSS_ZERO_TIME]));
    VEC_FOREACH (notice, &capture->notices)
        section_add_note(section, TONE_WARNING, "%s", *notice);
    return NULL;
}
