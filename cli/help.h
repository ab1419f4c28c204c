#pragma once

#include "cli/command.h"

extern const char program_summary[];
extern const char program_examples[];

void help_write_overview(FILE *out);
void help_write_command(const struct command *command, FILE *out);

/* These the caller frees. */
/* Such as "[OPTION...] -o FILE SPOOL_DIR". */
char *help_usage(const struct command *command);
/* Such as "-o, --output FILE". */
char *help_option_syntax(const struct option_info *option);
/* The option's help, with its choices. */
char *help_option_text(const struct option_info *option);
