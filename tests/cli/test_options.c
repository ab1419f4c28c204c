#include "cli/options.h"
#include "common/nearest.h"
#include "tests/support/testing.h"

static const struct command example = {
    .name = "example",
    .operands = "PROGRAM",
    .options =
        (const struct option_info[]){{"output", 'o', OPTION_FILE, "FILE"},
                                     {"mode", 0, OPTION_CHOICE, "M", "", CHOICES("on", "off")},
                                     {"delay", 0, OPTION_SECONDS, "S"},
                                     {"skip", 0, OPTION_COUNT, "N", .only_once = true},
                                     {"force", 0, OPTION_FLAG},
                                     {0}},
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .runs_program = true,
};

#define WORDS(...) ((char *[]){"example", __VA_ARGS__, NULL})
#define PARSE(out, ...) \
    arguments_parse(&example, COUNT_OF(WORDS(__VA_ARGS__)) - 1, WORDS(__VA_ARGS__), out)

static void what_follows_the_program_is_the_programs(void **state) {
    (void)state;
    char **words = WORDS("-oa.db", "--mode=OFF", "--delay", "1.5", "./app", "--force", "-h");
    struct arguments arguments;
    assert_ok(arguments_parse(&example, 8, words, &arguments));
    assert_string_equal(argument_text(&arguments, "output"), "a.db");
    assert_string_equal(argument_text(&arguments, "mode"), "off");
    assert_int_equal(argument_choice(&arguments, "mode"), 1);
    assert_near(argument_number(&arguments, "delay", 0), 1.5);
    assert_near(argument_number(&arguments, "skip", 7), 7);
    assert_false(argument_given(&arguments, "force") || argument_given(&arguments, "help"));
    assert_int_equal(arguments.operand_count, 3);
}

static void mistakes_are_named(void **state) {
    (void)state;
    struct arguments arguments;
    assert_fails(PARSE(&arguments, "--ouptut=x", "a"), "'--ouptut': did you mean '--output'?");
    assert_fails(PARSE(&arguments, "-force", "a"), "did you mean '--force'?");
    assert_fails(PARSE(&arguments, "-output", "x", "a"), "did you mean '--output'?");
    assert_fails(PARSE(&arguments, "--skip=1", "--skip=2", "a"), "only once");
    assert_fails(PARSE(&arguments, "--zebra", "a"), "gpuprof example --help");
    assert_fails(PARSE(&arguments, "--mode", "fof", "a"), "did you mean 'off'?");
    assert_fails(PARSE(&arguments, "--mode", "maybe", "a"), "choose from on, off");
    assert_fails(PARSE(&arguments, "--delay", "1,5", "a"), "number of seconds");
    assert_fails(PARSE(&arguments, "--delay", "nan", "a"), "number of seconds");
    assert_fails(PARSE(&arguments, "--skip", "-1", "a"), "whole number");
    assert_fails(PARSE(&arguments, "--force=1", "a"), "--force takes no value");
    assert_fails(PARSE(&arguments, "-o"), "--output needs a value");
    assert_fails(PARSE(&arguments, "--force"), "needs PROGRAM");
}

static void any_single_slip_finds_its_command(void **state) {
    (void)state;
    for (const struct command *const *command = command_table; *command; command++) {
        const char *name = (*command)->name;
        for (int at = 0; name[at]; at++) {
            AUTO_FREE char *typed = text_format("%.*sz%s", at, name, name + at + 1);
            const struct command *found;
            assert_fails(command_find(typed, &found), name);
        }
    }
    struct nearest search = {"FROMAT"};
    nearest_consider(&search, "format");
    assert_int_equal(search.distance, 1);
}

static void every_help_has_an_example(void **state) {
    (void)state;
    for (const struct command *const *command = command_table; *command; command++) {
        RUN_GPUPROF(help, (*command)->name, "--help");
        assert_int_equal(help.status, 0);
        AUTO_FREE char *call = text_format("gpuprof %s", (*command)->name);
        assert_contains(strstr(help.out, "\nExample"), call);
    }
    RUN_GPUPROF(bare);
    assert_int_equal(bare.status, 2);
    assert_contains(bare.err, "Commands:");
    RUN_GPUPROF(wrong, "run", "--countres", "off", "true");
    assert_int_equal(wrong.status, 125);
    assert_contains(wrong.err, "'--counters'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_follows_the_program_is_the_programs),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(any_single_slip_finds_its_command),
        cmocka_unit_test(every_help_has_an_example),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
