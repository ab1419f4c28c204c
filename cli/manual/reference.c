#include <string.h>

#include "analyzer/metrics.h"
#include "cli/manual/manual.h"

static void put_command(FILE *out, const struct command *command) {
    AUTO_FREE char *usage = help_usage(command);
    fprintf(out, "\n## %s\n\n`gpuprof %s%s%s`\n", command->name, command->name, *usage ? " " : "",
            usage);
    AUTO_FREE char *description = text_copy(command->description);
    for (char *rest = description, *paragraph; (paragraph = strsep(&rest, "\n"));)
        fprintf(out, "\n%s\n", paragraph);
    FOR_EACH_OPTION(option, command) {
        if (option == &help_option)
            continue;
        AUTO_FREE char *syntax = help_option_syntax(option);
        AUTO_FREE char *text = help_option_text(option);
        fputs(option == command->options ? "\n| Option | Meaning |\n|---|---|\n" : "", out);
        fprintf(out, "| `%s` | %s |\n", syntax, text);
    }
    fprintf(out, "\n```sh\n%s\n```\n", command->examples);
}

void write_commands_reference(FILE *out) {
    FOR_EACH_COMMAND(command)
    put_command(out, command);
}

void write_metrics_reference(FILE *out) {
    fputs("\n| Metric | Formula | Meaning |\n|---|---|---|\n", out);
    for (const struct metric_info *info = metric_table; info < metric_table + METRIC_COUNT; info++)
        fprintf(out, "| `%s` | %s | %s |\n", info->name, info->formula_text, info->explanation);
}
