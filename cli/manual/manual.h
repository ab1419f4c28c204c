/* What the build generates from the tables of commands and metrics. */
#pragma once

#include "cli/help.h"
#include "cli/options.h"
#include "common/alloc.h"

#define FOR_EACH_COMMAND(command) \
    for (const struct command *const *at = command_table, *command; (command = *at); at++)

#define FOR_EACH_OPTION(option, command)                                        \
    for (const struct option_info *option = command_option(command, 0); option; \
         option = option == &help_option ? NULL                                 \
                  : option[1].name       ? option + 1                           \
                                         : &help_option)

void write_man_page(FILE *out);
void write_bash_completion(FILE *out);
void write_zsh_completion(FILE *out);

/* The generated ends of docs/commands.md and docs/reports.md. */
void write_commands_reference(FILE *out);
void write_metrics_reference(FILE *out);
