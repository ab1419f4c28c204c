#include "collector/merge/merge.h"

#include "cli/finish.h"
#include "cli/output.h"

static struct error *merge(const struct arguments *arguments, int *status) {
    *status = 0;
    const char *output = argument_text(arguments, "output");
    TRY(output_check_apart(output, (const char *const *)arguments->operands,
                           arguments->operand_count));
    CLEANUP(draft_release) struct draft draft = {0};
    TRY(draft_open(&draft, arguments, output, "draft"));
    TRY(merge_captures(arguments->operands, (size_t)arguments->operand_count, draft.db));
    return draft_finish(&draft);
}

const struct command command_merge = {
    .name = "merge",
    .summary = "join the captures of several ranks, or of several modes",
    .operands = "FILE...",
    .description =
        "Puts the ranks of a job on one clock, so that reports show imbalance, stragglers and how "
        "much communication overlaps compute.\n"
        "Runs of one command that differ in --source or --counters are reported as one run: the "
        "first of sampled, all, auto, off, stalls and memory gives the times, and the others add "
        "their counters.",
    .examples = "gpuprof merge -o job.db rank*.db\n"
                "gpuprof merge -o all.db app.db stalls.db memory.db",
    .options =
        (const struct option_info[]){
            {"output", 'o', OPTION_FILE, "OUT", "the capture to write", .required = true},
            DRAFT_OPTIONS,
            {0},
        },
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .reads_captures = true,
    .run = merge,
};
