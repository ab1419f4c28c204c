#include <string.h>

#include "cli/manual/manual.h"

static const char CLOSING[] =
    ".SH EXIT STATUS\n"
    ".B run\n"
    "exits as its program did, or with 125 if gpuprof itself failed, 126 if the program could not\n"
    "be run and 127 if it was not found.\n"
    "The other commands exit 0 on success and 2 on bad input.\n"
    ".B gate\n"
    "exits 1 when a rule fails, and 2 when one cannot be judged.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n"
    ".B NO_COLOR\n"
    "Turns colour off. Colour appears only on a terminal.\n"
    ".TP\n"
    ".B COLUMNS\n"
    "The width of text reports.\n"
    ".SH SEE ALSO\n"
    ".BR sqlite3 (1),\n"
    "and the manual in\n"
    ".IR share/doc/gpuprof .\n";

/* Writes the text and ends the line. `line_break` stands for each newline in it. */
static void put_roff(FILE *out, const char *text, const char *line_break) {
    for (const char *at = text; *at; at++) {
        if (*at == '.' && (at == text || at[-1] == '\n'))
            fputs("\\&", out);
        const char *escape = *at == '\n'   ? line_break
                             : *at == '-'  ? "\\-"
                             : *at == '\\' ? "\\e"
                             : *at == '\'' ? "\\(aq"
                             : *at == '`'  ? "\\(ga"
                                           : NULL;
        escape ? fputs(escape, out) : fputc(*at, out);
    }
    fputc('\n', out);
}

static void put_examples(FILE *out, const char *examples) {
    fputs(".PP\n.RS\n.EX\n", out);
    put_roff(out, examples, "\n");
    fputs(".EE\n.RE\n", out);
}

static void put_command(FILE *out, const struct command *command) {
    AUTO_FREE char *usage = help_usage(command);
    fprintf(out, ".SS gpuprof %s ", command->name);
    put_roff(out, usage, "");
    put_roff(out, command->description, "\n.PP\n");
    FOR_EACH_OPTION(option, command) {
        if (option == &help_option)
            continue;
        AUTO_FREE char *syntax = help_option_syntax(option);
        AUTO_FREE char *text = help_option_text(option);
        fputs(".TP\n.B ", out);
        put_roff(out, syntax, "");
        put_roff(out, text, " ");
    }
    put_examples(out, command->examples);
}

void write_man_page(FILE *out) {
    fprintf(out,
            ".TH GPUPROF 1 \"\" \"gpuprof %s\" \"User Commands\"\n"
            ".SH NAME\ngpuprof \\- %s\n"
            ".SH SYNOPSIS\n.B gpuprof\n.I COMMAND\n.RI [ ARGUMENT ...]\n"
            ".SH DESCRIPTION\n"
            "gpuprof records an unmodified CUDA program into an SQLite database, the capture,\n"
            "and reports on it.\nEach command takes\n.BR \\-\\-help .\n",
            GPUPROF_VERSION, program_summary);
    put_examples(out, program_examples);
    fputs(".SH COMMANDS\n", out);
    FOR_EACH_COMMAND(command)
    put_command(out, command);
    fputs(CLOSING, out);
}
