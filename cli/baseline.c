#include "reports/baseline.h"
#include "cli/command.h"
#include "cli/output.h"

static struct error *run(const struct arguments *arguments, int *status) {
    *status = EXIT_SUCCESS;
    CLEANUP(profile_destroy_at) struct profile *profile = NULL;
    TRY(profile_from_captures(arguments->operands, arguments->operand_count, &profile));
    if (profile->flaw)
        return error_create(ERROR_INPUT, "no baseline was written, because %s", profile->flaw);
    CLEANUP(output_release) struct output out = {0};
    TRY(output_open(&out, argument_text(arguments, "output")));
    TRY(baseline_write(profile, out.stream));
    return output_commit(&out);
}

const struct command command_baseline = {
    .name = "baseline",
    .summary = "save captures as a baseline for gate and diff",
    .operands = "FILE...",
    .description = "Writes the counts, counters and times of one or more runs of a program as a "
                   "small JSON file to commit. Several runs let a gate measure their noise.",
    .examples = "gpuprof baseline run1.db run2.db run3.db -o baseline.json",
    .options =
        (const struct option_info[]){
            {"output", 'o', OPTION_FILE, "OUT", "write to this file, not to standard output"},
            {0},
        },
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .reads_captures = true,
    .run = run,
};
