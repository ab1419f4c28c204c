#include <errno.h>
#include <spawn.h>
#include <sys/stat.h>

#include "cli/memory_cap.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/say.h"
#include "db/open.h"
#include "reports/formats.h"
#include "reports/html/html.h"
#include "reports/sections.h"

enum format { FORMAT_TEXT, FORMAT_HTML, FORMAT_JSON, FORMAT_CSV, FORMAT_MARKDOWN };

static void (*const writers[])(const struct document *document, FILE *out) = {
    [FORMAT_TEXT] = document_write_text,
    [FORMAT_JSON] = document_write_json,
    [FORMAT_CSV] = document_write_csv,
    [FORMAT_MARKDOWN] = document_write_markdown,
};

static const char *extension_of(const char *path) {
    const char *dot = strrchr(basename(path), '.');
    return dot ?: path + strlen(path);
}

static enum format choose_format(const struct arguments *arguments) {
    if (argument_given(arguments, "format"))
        return argument_choice(arguments, "format");
    if (argument_given(arguments, "open"))
        return FORMAT_HTML;
    if (argument_given(arguments, "table"))
        return FORMAT_CSV;
    return argument_format(arguments);
}

static struct error *check_options(const struct arguments *arguments, enum format format) {
    bool has_section = argument_given(arguments, "section");
    if (argument_given(arguments, "open") && format != FORMAT_HTML)
        return error_create(ERROR_INPUT, "--open is for --format html");
    if (argument_given(arguments, "open") &&
        strcmp(argument_text(arguments, "output") ?: "", "-") == 0)
        return error_create(ERROR_INPUT, "--open needs a file, not standard output");
    if (has_section && format == FORMAT_HTML)
        return error_create(ERROR_INPUT, "the HTML report has every section: leave out --section");
    if (argument_given(arguments, "table") && (format != FORMAT_CSV || !has_section))
        return error_create(ERROR_INPUT, "--table is for one --section, as CSV");
    return NULL;
}

/* A lone table has no place for notices, so they go to standard error. */
static struct error *write_one_table(const struct document *document, const char *key, FILE *out) {
    const struct section *section = document->sections.items[document->sections.count - 1];
    AUTO_FREE const char **keys = NEW(const char *, section->blocks.count + 1);
    size_t count = 0;
    VEC_FOREACH (block, &section->blocks) {
        if (block->kind != BLOCK_TABLE)
            continue;
        if (strcasecmp(key, keys[count++] = block->table->key) != 0)
            continue;
        table_write_csv(block->table, out);
        struct document notices = {.sections = {document->sections.items, 1}};
        document_write_text(&notices, stderr);
        return NULL;
    }
    if (!count)
        return error_create(ERROR_INPUT, "this capture has no tables in its %s section",
                            section->key);
    return unknown_name("--table", key, keys);
}

static struct error *write_document(const struct arguments *arguments, sqlite3 *db,
                                    enum format format, FILE *out) {
    const char *section = argument_text(arguments, "section");
    CLEANUP(kernel_set_destroy_at) struct kernel_set *kernels = NULL;
    TRY(kernel_set_load(db, &kernels));
    struct report report = {db, arguments->operands[0], kernels, .by_name = section != NULL,
                            .for_people = format == FORMAT_TEXT || format == FORMAT_MARKDOWN};
    CLEANUP(document_destroy_at) struct document *document = NULL;
    TRY(report_build(&report, section, &document));
    if (argument_given(arguments, "table"))
        return write_one_table(document, argument_text(arguments, "table"), out);
    writers[format](document, out);
    return NULL;
}

static struct error *open_in_browser(const char *path) {
    /* An absolute path cannot be taken for an option or a URL. */
    AUTO_FREE char *absolute = realpath(path, NULL);
    if (!absolute)
        return error_from_errno("cannot open %s", path);
    memory_cap_lift();
    char *words[] = {"xdg-open", absolute, NULL};
    errno = posix_spawnp(NULL, words[0], NULL, NULL, words, environ);
    return errno ? error_from_errno("wrote %s, but cannot start xdg-open to show it", path) : NULL;
}

static struct error *check_unnamed_output(const char *path) {
    struct stat status;
    if (lstat(path, &status) != 0 || html_is_report(path))
        return NULL;
    return error_create(
        ERROR_INPUT,
        "%s exists and is not a gpuprof report, so it stays as it is: name the output with -o",
        path);
}

static struct error *run_report(const struct arguments *arguments, int *status) {
    *status = EXIT_SUCCESS;
    enum format format = choose_format(arguments);
    TRY(check_options(arguments, format));
    const char *input = arguments->operands[0], *path = argument_text(arguments, "output");
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    TRY(db_open_capture(input, &db));

    AUTO_FREE char *beside = text_format("%.*s.html", (int)(extension_of(input) - input), input);
    bool opens = argument_given(arguments, "open");
    if (!path && format == FORMAT_HTML && (opens || isatty(STDOUT_FILENO))) {
        TRY(check_unnamed_output(beside));
        path = beside;
    }
    CLEANUP(output_release) struct output output = {0};
    TRY(output_open(&output, path));
    TRY(format == FORMAT_HTML ? html_write_report(db, input, output.stream)
                              : write_document(arguments, db, format, output.stream));
    TRY(output_commit(&output));
    if (path == beside)
        say("wrote %s", path);
    return opens ? open_in_browser(path) : NULL;
}

#define X(key, title, in_brief) #key,
static const char *const section_keys[] = {SECTIONS(X) NULL};
#undef X

const struct command command_report = {
    .name = "report",
    .summary = "show what a capture holds, and what to fix first",
    .operands = "FILE",
    .description =
        "Lays out a capture: findings first, then where the time went, and each kernel's "
        "occupancy, coalescing and roofline. It needs no GPU.\n"
        "Text and Markdown show the rows that matter most, and more with --section. JSON and CSV "
        "have every row and column. Without --format, the output's extension chooses.",
    .examples = "gpuprof report app.db\n"
                "gpuprof report app.db --section roofline --format json\n"
                "gpuprof report app.db --section summary --table kernels -o kernels.csv\n"
                "gpuprof report app.db --format html --open",
    .options =
        (const struct option_info[]){
            {"format", 'f', OPTION_CHOICE, "FORMAT", "how to write it (default: text)",
             CHOICES("text", "html", "json", "csv", "markdown")},
            {"section", 's', OPTION_CHOICE, "NAME", "show only this section", section_keys,
             .only_once = true},
            {"table", 0, OPTION_TEXT, "NAME", "write only this table of the section, as plain CSV",
             .only_once = true},
            {"output", 'o', OPTION_FILE, "OUT",
             "write here, not to standard output; HTML that would go to a terminal goes beside "
             "FILE"},
            {"open", 0, OPTION_FLAG, NULL, "show the HTML report in a browser"},
            {0},
        },
    .min_operands = 1,
    .max_operands = 1,
    .reads_captures = true,
    .run = run_report,
};
