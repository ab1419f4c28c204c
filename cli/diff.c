#include "reports/diff.h"
#include "analyzer/compare/baseline.h"
#include "cli/command.h"
#include "cli/output.h"
#include "reports/formats.h"
#include "reports/html/html.h"

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_MARKDOWN, FORMAT_HTML };
enum { DEFAULT_ROWS = 20 };

static struct error *write_diff(const struct arguments *arguments,
                                const struct comparison *comparison, FILE *out) {
    static void (*const writers[])(const struct document *document, FILE *out) = {
        [FORMAT_TEXT] = document_write_text,
        [FORMAT_JSON] = document_write_json,
        [FORMAT_MARKDOWN] = document_write_markdown,
    };
    enum format format = argument_format(arguments);
    CLEANUP(document_destroy_at)
    struct document *document =
        diff_document(comparison, argument_number(arguments, "rows", DEFAULT_ROWS));
    if (format == FORMAT_HTML)
        return html_write_diff(comparison, document, out);
    writers[format](document, out);
    return NULL;
}

static struct error *run(const struct arguments *arguments, int *status) {
    *status = EXIT_SUCCESS;
    const char *path = argument_text(arguments, "output");
    TRY(output_check_apart(path, (const char *const *)arguments->operands,
                           arguments->operand_count));
    CLEANUP(profile_destroy_at) struct profile *before = NULL;
    CLEANUP(profile_destroy_at) struct profile *after = NULL;
    TRY(baseline_read(arguments->operands[0], &before));
    TRY(baseline_read(arguments->operands[1], &after));
    CLEANUP(comparison_destroy_at) struct comparison *comparison = comparison_create(before, after);
    CLEANUP(output_release) struct output out = {0};
    TRY(output_open(&out, path));
    TRY(write_diff(arguments, comparison, out.stream));
    return output_commit(&out);
}

const struct command command_diff = {
    .name = "diff",
    .summary = "show what changed between two runs",
    .operands = "BASE NEW",
    .description = "Matches the kernels of two captures or baselines, even where their shapes "
                   "changed, and lists them by time gained or lost, with the counters that moved.",
    .examples = "gpuprof diff before.db after.db\n"
                "gpuprof diff baseline.json after.db --format html -o diff.html",
    .options =
        (const struct option_info[]){
            {"format", 'f', OPTION_CHOICE, "FORMAT", "the format, text by default",
             CHOICES("text", "json", "markdown", "html")},
            {"rows", 0, OPTION_COUNT, "N", "rows of a table in text and Markdown; 0 for all"},
            {"output", 'o', OPTION_FILE, "OUT", "write to this file, not to standard output"},
            {0},
        },
    .min_operands = 2,
    .max_operands = 2,
    .reads_captures = true,
    .run = run,
};
