#include <string.h>

#include "cli/manual/manual.h"

/* For a description within single quotes. */
static void put_escaped(FILE *out, const char *text) {
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", out);
        else
            fprintf(out, "%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
    }
}

static void put_option(FILE *out, const struct option_info *option) {
    bool has_value = option->type != OPTION_FLAG;
    fputs(" \\\n        ", out);
    if (option->letter)
        fprintf(out, "{-%c%s,--%s%s}'[", option->letter, has_value ? "+" : "", option->name,
                has_value ? "=" : "");
    else
        fprintf(out, "'--%s%s[", option->name, has_value ? "=" : "");
    put_escaped(out, option->help);
    fputc(']', out);
    if (has_value)
        fprintf(out, ":%s:", option->name);
    if (option->choices) {
        AUTO_FREE char *choices = names_join(option->choices, " ");
        fprintf(out, "(%s)", choices);
    }
    fputs(option->type == OPTION_FILE        ? "_files'"
          : option->type == OPTION_DIRECTORY ? "_files -/'"
                                             : "'",
          out);
}

static void put_command(FILE *out, const struct command *command) {
    fprintf(out, "%s)\n    _arguments -S%s", command->name,
            command->runs_program ? " -A '-*'" : "");
    FOR_EACH_OPTION(option, command)
    put_option(out, option);
    if (command->max_operands != 0)
        fputs(command->runs_program ? " \\\n        '*:::program:_normal'"
                                    : " \\\n        '*:file:_files'",
              out);
    fputs("\n    ;;\n", out);
}

void write_zsh_completion(FILE *out) {
    fputs("#compdef gpuprof\n\nif ((CURRENT == 2)); then\n    local -a subcommands=(\n", out);
    FOR_EACH_COMMAND(command) {
        fprintf(out, "        '%s:", command->name);
        put_escaped(out, command->summary);
        fputs("'\n", out);
    }
    fputs("    )\n    _describe command subcommands\n    return\nfi\n\n"
          "shift words\n((CURRENT--))\ncase $words[1] in\n",
          out);
    FOR_EACH_COMMAND(command)
    put_command(out, command);
    fputs("esac\n", out);
}
