#pragma once

#include "cli/command.h"

/* Every command has it. */
extern const struct option_info help_option;

/* Ends with NULL. */
extern const struct command *const command_table[];

struct error *command_find(const char *name, const struct command **out);

/* The command's options and then `--help`, by index. NULL after the last. */
const struct option_info *command_option(const struct command *command, int index);

/* Parses and checks the words from the command's name on. With `--help`, checks nothing more. */
struct error *arguments_parse(const struct command *command, int argc, char **argv,
                              struct arguments *out);

/* An error for a name that is not among `names`, with the nearest of them or else all. */
struct error *unknown_name(const char *what, const char *typed, const char *const *names);

/* The names with `separator` between them. The caller frees it. */
char *names_join(const char *const *names, const char *separator);
