#include "cli/help.h"

#include <string.h>
#include <sys/param.h>

#include "cli/options.h"
#include "common/alloc.h"
#include "reports/terminal.h"

enum { HELP_WIDTH = 100, OPTION_COLUMN = 28 };

const char program_summary[] = "profile a CUDA program, and learn what to fix first";
const char program_examples[] = "gpuprof run -o app.db ./app\n"
                                "gpuprof report app.db --format html --open";

static const char *value_name(const struct option_info *option) {
    return option->type == OPTION_FLAG ? "" : option->value_name ?: "VALUE";
}

char *help_usage(const struct command *command) {
    AUTO_FREE char *usage = text_copy(command->options ? "[OPTION...]" : "");
    for (const struct option_info *option = command->options; option && option->name; option++) {
        if (!option->required)
            continue;
        AUTO_FREE char *before = usage;
        usage = option->letter
                    ? text_format("%s -%c %s", before, option->letter, value_name(option))
                    : text_format("%s --%s %s", before, option->name, value_name(option));
    }
    const char *operands = command->operands ?: "";
    return text_format("%s%s%s", usage, *usage && *operands ? " " : "", operands);
}

char *help_option_syntax(const struct option_info *option) {
    const char letter[] = {'-', option->letter, ',', ' ', '\0'};
    return text_format("%s--%s%s%s", option->letter ? letter : "", option->name,
                       option->type == OPTION_FLAG ? "" : " ", value_name(option));
}

char *help_option_text(const struct option_info *option) {
    if (!option->choices)
        return text_copy(option->help);
    AUTO_FREE char *choices = names_join(option->choices, ", ");
    return text_format("%s; one of %s", option->help, choices);
}

static struct terminal help_terminal(FILE *out) {
    struct terminal terminal = terminal_of(out);
    terminal.width = MIN(terminal.width, HELP_WIDTH);
    return terminal;
}

static void write_heading(const struct terminal *terminal, const char *heading) {
    fputc('\n', terminal->out);
    terminal_put(terminal, STYLE_BOLD, heading);
    fputc('\n', terminal->out);
}

static void write_examples(const struct terminal *terminal, const char *examples) {
    write_heading(terminal, strchr(examples, '\n') ? "Examples:" : "Example:");
    AUTO_FREE char *copy = text_copy(examples);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
        fprintf(terminal->out, "  %s\n", line);
}

void help_write_overview(FILE *out) {
    struct terminal terminal = help_terminal(out);
    fprintf(out, "gpuprof: %s\n\nUsage: gpuprof COMMAND [ARGUMENT...]\n", program_summary);
    write_heading(&terminal, "Commands:");
    for (const struct command *const *command = command_table; *command; command++) {
        int column = fprintf(out, "  %-10s", (*command)->name);
        terminal_wrap(&terminal, STYLE_PLAIN, column, column, (*command)->summary);
    }
    write_examples(&terminal, program_examples);
    fputs("\nSee `gpuprof COMMAND --help` for options, and `gpuprof --version`.\n", out);
}

void help_write_command(const struct command *command, FILE *out) {
    struct terminal terminal = help_terminal(out);
    AUTO_FREE char *usage = help_usage(command);
    fprintf(out, "Usage: gpuprof %s%s%s\n", command->name, *usage ? " " : "", usage);
    AUTO_FREE char *description = text_copy(command->description);
    for (char *rest = description, *paragraph; (paragraph = strsep(&rest, "\n"));) {
        fputc('\n', out);
        terminal_wrap(&terminal, STYLE_PLAIN, 0, 0, paragraph);
    }

    write_heading(&terminal, "Options:");
    const struct option_info *option;
    for (int i = 0; (option = command_option(command, i)); i++) {
        AUTO_FREE char *syntax = help_option_syntax(option);
        AUTO_FREE char *text = help_option_text(option);
        int indent = option->letter ? 2 : 6;
        int column = fprintf(out, "%*s%-*s  ", indent, "", OPTION_COLUMN - indent - 2, syntax);
        terminal_wrap(&terminal, STYLE_PLAIN, column, OPTION_COLUMN, text);
    }
    write_examples(&terminal, command->examples);
}
