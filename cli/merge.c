#include "collector/merge/merge.h"

#include <sys/stat.h>

#include "cli/finish.h"

static struct error *check_not_input(const char *output, char *const *inputs) {
    struct stat target, input;
    if (stat(output, &target) != 0)
        return NULL;
    for (; *inputs; inputs++)
        if (stat(*inputs, &input) == 0 && input.st_dev == target.st_dev &&
            input.st_ino == target.st_ino)
            return error_create(ERROR_INPUT, "%s is both an input and the output: change -o",
                                output);
    return NULL;
}

static struct error *merge(const struct arguments *arguments, int *status) {
    *status = 0;
    const char *output = argument_text(arguments, "output");
    TRY(check_not_input(output, arguments->operands));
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
        "least disturbed gives the times, and the others add their counters.",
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
