/* A subcommand, as a table from which its parser, its help, the man page and the shell completions
 * are all made. */
#pragma once

#include <stdbool.h>

#include "common/error.h"

enum { EXIT_BAD_INPUT = 2, MAX_OPTIONS = 32, ANY_NUMBER = -1 };

enum option_type {
    OPTION_FLAG,
    OPTION_TEXT,
    OPTION_FILE,
    OPTION_DIRECTORY,
    OPTION_CHOICE,  /* One of `choices`, in any letter case. */
    OPTION_COUNT,   /* A whole number, from 0. */
    OPTION_SECONDS, /* A number, from 0. */
};

struct option_info {
    const char *name; /* Without its dashes. */
    int letter;       /* 0 if it has no short form. */
    enum option_type type;
    const char *value_name;     /* Such as "FILE". NULL for a flag. */
    const char *help;           /* A phrase in lower case, without a full stop. */
    const char *const *choices; /* Ends with NULL. */
    bool required;
    /* A user may expect several to add up, so a second is refused. Of others, the last holds. */
    bool only_once;
};

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

struct arguments {
    const struct command *command;
    const char *values[MAX_OPTIONS]; /* In the order of the command's options. */
    char **operands;                 /* Ends with NULL. */
    int operand_count;
};

struct command {
    const char *name;
    const char *summary;     /* A phrase in lower case, without a full stop. */
    const char *operands;    /* Such as "FILE..." */
    const char *description; /* Sentences, which are wrapped. A newline starts a paragraph. */
    const char *examples;    /* Command lines, with a newline between them. */
    const struct option_info *options; /* Ends with {0}. May be NULL. `--help` is added. */
    int min_operands, max_operands;    /* The most may be ANY_NUMBER. */
    /* Its first operand is a program, and all that follows is the program's. */
    bool runs_program;
    /* It reads files that anyone may have made, so its memory is capped. */
    bool reads_captures;
    int failure_status; /* The exit status after an error. 0 means EXIT_BAD_INPUT. */
    /* `*status` starts at 0. An error is printed, and gives `failure_status` if that is still 0. */
    struct error *(*run)(const struct arguments *arguments, int *status);
};

/* An option's checked value, or NULL if it was not given. A choice is spelt as in `choices`. */
const char *argument_text(const struct arguments *arguments, const char *name);
bool argument_given(const struct arguments *arguments, const char *name);
double argument_number(const struct arguments *arguments, const char *name, double fallback);
/* The index in `choices`, or 0 if it was not given. */
int argument_choice(const struct arguments *arguments, const char *name);
/* The choice of --format. Without one, that which the extension of --output names, or else 0. */
int argument_format(const struct arguments *arguments);
