#include "reports/export.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/say.h"
#include "db/open.h"

static struct error *run(const struct arguments *arguments, int *status) {
    static struct error *(*const writers[])(sqlite3 * db, const struct kernel_set *kernels,
                                            FILE *out) = {export_chrome, export_folded};
    *status = EXIT_SUCCESS;
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    TRY(db_open_capture(arguments->operands[0], &db));
    CLEANUP(kernel_set_destroy_at) struct kernel_set *kernels = NULL;
    TRY(kernel_set_load(db, &kernels));
    CLEANUP(output_release) struct output out = {0};
    TRY(output_open(&out, argument_text(arguments, "output")));
    TRY(writers[argument_format(arguments)](db, kernels, out.stream));
    TRY(output_commit(&out));
    const char *untimed = kernel_set_untimed_reason(kernels);
    if (untimed)
        say("the export leaves out the GPU work that has no times: %s", untimed);
    if (!kernels->capture->complete)
        say("the capture is incomplete, and so is its export");
    return NULL;
}

const struct command command_export = {
    .name = "export",
    .summary = "write a capture for Perfetto or for flame-graph tools",
    .operands = "FILE",
    .description = "chrome is trace JSON with every event, flows from calls to their GPU work, and "
                   "counter tracks. folded is GPU time in nanoseconds by host call stack.\n"
                   "For CSV and Markdown, use gpuprof report.",
    .examples = "gpuprof export app.db --format chrome -o trace.json\n"
                "gpuprof export app.db --format folded -o stacks.txt",
    .options =
        (const struct option_info[]){
            {"format", 'f', OPTION_CHOICE, "FORMAT", "the format, chrome by default",
             CHOICES("chrome", "folded")},
            {"output", 'o', OPTION_FILE, "OUT", "write to this file, not to standard output"},
            {0},
        },
    .min_operands = 1,
    .max_operands = 1,
    .reads_captures = true,
    .run = run,
};
