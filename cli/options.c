#include "cli/options.h"

#include <assert.h>
#include <getopt.h>
#include <math.h>
#include <string.h>

#include "common/alloc.h"
#include "common/nearest.h"

/* What getopt_long returns for the first option. It is above every letter. */
enum { FIRST_OPTION = 256 };

const struct option_info help_option = {"help", 'h', OPTION_FLAG, .help = "show this help"};

const struct option_info *command_option(const struct command *command, int index) {
    int count = 0;
    while (command->options && command->options[count].name)
        count++;
    assert(count < MAX_OPTIONS);
    return index < count ? &command->options[index] : index == count ? &help_option : NULL;
}

char *names_join(const char *const *names, const char *separator) {
    char *joined = text_copy("");
    for (size_t i = 0; names[i]; i++) {
        AUTO_FREE char *before = joined;
        joined = text_format("%s%s%s", before, i ? separator : "", names[i]);
    }
    return joined;
}

struct error *unknown_name(const char *what, const char *typed, const char *const *names) {
    struct nearest search = {typed};
    for (size_t i = 0; names[i]; i++)
        nearest_consider(&search, names[i]);
    if (nearest_likely(&search))
        return error_create(ERROR_INPUT, "unknown %s '%s': did you mean '%s'?", what, typed,
                            search.name);
    AUTO_FREE char *all = names_join(names, ", ");
    return error_create(ERROR_INPUT, "unknown %s '%s': choose from %s", what, typed, all);
}

static struct error *unknown_option(const struct command *command, const char *word) {
    const char *name = word + strspn(word, "-");
    AUTO_FREE char *typed = must(strndup(name, strcspn(name, "=")));
    int length = strcspn(word, "=");
    struct nearest search = {typed};
    const struct option_info *option;
    for (int i = 0; (option = command_option(command, i)); i++)
        nearest_consider(&search, option->name);
    if (nearest_likely(&search))
        return error_create(ERROR_INPUT, "unknown option '%.*s': did you mean '--%s'?", length,
                            word, search.name);
    return error_create(ERROR_INPUT, "unknown option '%.*s': see `gpuprof %s --help`", length, word,
                        command->name);
}

static int choice_index(const struct option_info *option, const char *text) {
    for (int i = 0; option->choices && option->choices[i]; i++)
        if (strcasecmp(text, option->choices[i]) == 0)
            return i;
    return -1;
}

static bool is_number(const char *text, const char *characters) {
    char *end;
    double value = strtod(text, &end);
    return end != text && !*end && !text[strspn(text, characters)] && value >= 0 && value < 1e9;
}

static struct error *check_value(const struct option_info *option, const char *text,
                                 const char **out) {
    *out = option->type == OPTION_FLAG ? option->name : text;
    if (option->type == OPTION_CHOICE) {
        int index = choice_index(option, text);
        AUTO_FREE char *what = text_format("--%s", option->name);
        if (index < 0)
            return unknown_name(what, text, option->choices);
        *out = option->choices[index];
    }
    if (option->type == OPTION_COUNT && !is_number(text, "0123456789"))
        return error_create(ERROR_INPUT, "--%s takes a whole number from 0 to 999999999, not '%s'",
                            option->name, text);
    if (option->type == OPTION_SECONDS && !is_number(text, "0123456789.eE+-"))
        return error_create(ERROR_INPUT, "--%s takes a number of seconds, such as 2.5, not '%s'",
                            option->name, text);
    if (!**out)
        return error_create(ERROR_INPUT, "--%s needs a value, and got an empty one", option->name);
    return NULL;
}

static int option_index(const struct command *command, int code) {
    const struct option_info *option;
    for (int i = 0; code && (option = command_option(command, i)); i++)
        if (code == FIRST_OPTION + i || code == option->letter)
            return i;
    return -1;
}

/* `word` is the argument at which getopt_long stopped, with `code`. */
static struct error *explain_refusal(const struct command *command, int code, const char *word) {
    int index = option_index(command, optopt);
    if (index < 0)
        return unknown_option(command, word);
    return error_create(ERROR_INPUT, "--%s %s", command_option(command, index)->name,
                        code == ':' ? "needs a value" : "takes no value");
}

static struct error *check_whole(const struct arguments *arguments) {
    const struct command *command = arguments->command;
    if (arguments->operand_count < command->min_operands)
        return error_create(ERROR_INPUT, "%s needs %s: see `gpuprof %s --help`", command->name,
                            command->operands, command->name);
    if (command->max_operands != ANY_NUMBER && arguments->operand_count > command->max_operands)
        return error_create(ERROR_INPUT, "unexpected argument '%s': see `gpuprof %s --help`",
                            arguments->operands[command->max_operands], command->name);
    const struct option_info *option;
    for (int i = 0; (option = command_option(command, i)); i++)
        if (option->required && !arguments->values[i])
            return error_create(ERROR_INPUT, "%s needs --%s %s", command->name, option->name,
                                option->value_name ?: "");
    return NULL;
}

static void fill_getopt_tables(const struct command *command, struct option *longs, char *letters) {
    letters = stpcpy(letters, command->runs_program ? "+:" : ":");
    const struct option_info *option;
    for (int i = 0; (option = command_option(command, i)); i++) {
        bool has_value = option->type != OPTION_FLAG;
        longs[i] = (struct option){option->name, has_value, NULL, FIRST_OPTION + i};
        if (option->letter)
            letters += sprintf(letters, "%c%s", option->letter, has_value ? ":" : "");
    }
}

/* The first word from `optind` on that is an option. getopt_long passes over operands. */
static const char *next_option_word(int argc, char **argv) {
    for (int i = optind ?: 1; i < argc; i++)
        if (argv[i][0] == '-' && argv[i][1])
            return argv[i];
    return "";
}

/* getopt_long reads `-output` as `-o utput`. `-help` does what was meant. */
static bool lacks_a_dash(const struct command *command, const char *word) {
    AUTO_FREE char *name = must(strndup(word + 1, strcspn(word + 1, "=")));
    for (const struct option_info *option = command->options; option && option->name; option++)
        if (strcmp(name, option->name) == 0)
            return true;
    return false;
}

struct error *arguments_parse(const struct command *command, int argc, char **argv,
                              struct arguments *out) {
    struct option longs[MAX_OPTIONS + 1] = {0};
    char letters[2 * MAX_OPTIONS + 3];
    fill_getopt_tables(command, longs, letters);

    *out = (struct arguments){.command = command};
    optind = 0;
    for (;;) {
        const char *word = next_option_word(argc, argv);
        int code = getopt_long(argc, argv, letters, longs, NULL);
        if (code == -1)
            break;
        int index = option_index(command, code);
        if (index < 0)
            return explain_refusal(command, code, word);
        const struct option_info *option = command_option(command, index);
        if (option->only_once && out->values[index])
            return error_create(ERROR_INPUT, "--%s may be given only once", option->name);
        if (lacks_a_dash(command, word))
            return unknown_option(command, word);
        TRY(check_value(option, optarg, &out->values[index]));
        if (option == &help_option)
            return NULL;
    }
    out->operands = argv + optind;
    out->operand_count = argc - optind;
    return check_whole(out);
}

static int named_index(const struct command *command, const char *name) {
    for (int i = 0;; i++) {
        const struct option_info *option = command_option(command, i);
        assert(option);
        if (strcmp(option->name, name) == 0)
            return i;
    }
}

const char *argument_text(const struct arguments *arguments, const char *name) {
    return arguments->values[named_index(arguments->command, name)];
}

bool argument_given(const struct arguments *arguments, const char *name) {
    return argument_text(arguments, name) != NULL;
}

double argument_number(const struct arguments *arguments, const char *name, double fallback) {
    const char *text = argument_text(arguments, name);
    return text ? strtod(text, NULL) : fallback;
}

int argument_choice(const struct arguments *arguments, const char *name) {
    int index = named_index(arguments->command, name);
    const char *text = arguments->values[index];
    return text ? choice_index(command_option(arguments->command, index), text) : 0;
}

int argument_format(const struct arguments *arguments) {
    const char *dot = strrchr(argument_text(arguments, "output") ?: "", '.');
    if (!dot || argument_given(arguments, "format"))
        return argument_choice(arguments, "format");
    const struct command *command = arguments->command;
    int index = choice_index(command_option(command, named_index(command, "format")),
                             strcasecmp(dot, ".md") == 0 ? "markdown" : dot + 1);
    return index < 0 ? 0 : index;
}
