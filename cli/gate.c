#include "reports/gate.h"

#include <sys/stat.h>

#include "analyzer/compare/baseline.h"
#include "cli/command.h"
#include "cli/output.h"
#include "reports/formats.h"

typedef void gate_writer(const struct gate *gate, FILE *out);

static void write_text(const struct gate *gate, FILE *out) {
    CLEANUP(document_destroy_at) struct document *document = gate_document(gate);
    document_write_text(document, out);
}

static void write_markdown(const struct gate *gate, FILE *out) {
    CLEANUP(document_destroy_at) struct document *document = gate_document(gate);
    document_write_markdown(document, out);
}

static struct error *write_to(const char *path, gate_writer *writer, const struct gate *gate) {
    if (!path)
        return NULL;
    CLEANUP(output_release) struct output out = {0};
    TRY(output_open(&out, path));
    writer(gate, out.stream);
    return output_commit(&out);
}

/* One that cannot be written must not leave an earlier run's verdict in the other. */
static struct error *write_files(const struct arguments *arguments, const struct gate *gate) {
    struct error *first = write_to(argument_text(arguments, "junit"), gate_write_junit, gate);
    CLEANUP(error_destroy_at)
    struct error *second = write_to(argument_text(arguments, "markdown"), write_markdown, gate);
    return first ?: TAKE(second);
}

static bool is_baseline(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    CLEANUP(profile_destroy_at) struct profile *profile = NULL;
    error_destroy(baseline_read(path, &profile));
    return profile != NULL;
}

/* An output is written even after an error, as when --junit was typed for --baseline. */
static struct error *check_output(const struct arguments *arguments, const char *option,
                                  const char *other_output) {
    const char *path = argument_text(arguments, option);
    const char *others[] = {argument_text(arguments, "baseline"), argument_text(arguments, "rules"),
                            argument_text(arguments, other_output)};
    TRY(output_check_apart(path, others, COUNT_OF(others)));
    TRY(output_check_apart(path, (const char *const *)arguments->operands,
                           arguments->operand_count));
    if (path && is_baseline(path))
        return error_create(
            ERROR_INPUT, "%s is a baseline or a capture, and stays as it is: name another output",
            path);
    return NULL;
}

static bool is_standard_output(const char *path) {
    return path && !strcmp(path, "-");
}

static struct error *judge(const struct arguments *arguments, enum verdict *verdict) {
    const char *baseline_path = argument_text(arguments, "baseline");
    const char *rules_path = argument_text(arguments, "rules");
    if (!baseline_path && !rules_path)
        return error_create(ERROR_INPUT, "gate needs --baseline, --rules or both");
    CLEANUP(rules_clear) struct rules rules = {0};
    if (rules_path)
        TRY(rules_read(rules_path, &rules));
    CLEANUP(profile_destroy_at) struct profile *before = baseline_path ? NULL : profile_create();
    if (baseline_path)
        TRY(baseline_read(baseline_path, &before));
    CLEANUP(profile_destroy_at) struct profile *after = NULL;
    TRY(profile_from_captures(arguments->operands, arguments->operand_count, &after));

    CLEANUP(comparison_destroy_at) struct comparison *comparison = comparison_create(before, after);
    CLEANUP(gate_destroy_at) struct gate *gate = NULL;
    TRY(error_context(gate_judge(comparison, &rules, &gate), "%s", rules_path));
    if (!is_standard_output(argument_text(arguments, "junit")) &&
        !is_standard_output(argument_text(arguments, "markdown")))
        TRY(write_to("-", write_text, gate));
    TRY(write_files(arguments, gate));
    *verdict = gate->verdict;
    return NULL;
}

static struct error *run(const struct arguments *arguments, int *status) {
    TRY(check_output(arguments, "junit", "markdown"));
    TRY(check_output(arguments, "markdown", "junit"));
    enum verdict verdict = VERDICT_UNJUDGED;
    struct error *error = judge(arguments, &verdict);
    *status = verdict;
    /* CI reads these files whatever happened, and must not find an earlier run's pass in them. */
    if (error)
        error_destroy(
            write_files(arguments, &(struct gate){.verdict = verdict, .flaw = error->message}));
    return error;
}

const struct command command_gate = {
    .name = "gate",
    .summary = "fail when a run is worse than a baseline or breaks a rule",
    .operands = "FILE...",
    .description =
        "Judges one or more runs of a program. With a baseline it fails on growth in launches, "
        "copies, synchronisations, memory, leaks, spills, sectors per request, DRAM bytes and page "
        "faults, on a fall in occupancy, and on slowdowns that stand clear of noise. A rules file "
        "adds limits and changes tolerances.\n"
        "Exits with 0 if every rule holds, 1 if one fails, and 2 if evidence is missing.",
    .examples = "gpuprof gate new.db --baseline baseline.json\n"
                "gpuprof gate new.db --baseline baseline.json --rules gates.ini --junit gate.xml",
    .options =
        (const struct option_info[]){
            {"baseline", 0, OPTION_FILE, "FILE", "compare with this baseline or capture",
             .only_once = true},
            {"rules", 0, OPTION_FILE, "FILE", "read limits and tolerances from this INI file",
             .only_once = true},
            {"junit", 0, OPTION_FILE, "OUT", "also write the checks as JUnit XML"},
            {"markdown", 0, OPTION_FILE, "OUT", "also write Markdown, for a pull request"},
            {0},
        },
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .reads_captures = true,
    .run = run,
};
