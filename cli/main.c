#include <string.h>

#include "cli/help.h"
#include "cli/memory_cap.h"
#include "cli/options.h"
#include "cli/say.h"
#include "cli/temporary.h"

static bool is_one_of(const char *word, const char *const *words) {
    while (*words && strcmp(word, *words) != 0)
        words++;
    return *words != NULL;
}

static struct error *dispatch(int argc, char **argv, const struct command **command, int *status) {
    if (argc == 0) {
        help_write_overview(stderr);
        *status = EXIT_BAD_INPUT;
        return NULL;
    }
    if (is_one_of(argv[0], CHOICES("--version", "-V", "version"))) {
        puts("gpuprof " GPUPROF_VERSION);
        return NULL;
    }
    if (is_one_of(argv[0], CHOICES("--help", "-h", "help"))) {
        if (argc > 1)
            TRY(command_find(argv[1], command));
        *command ? help_write_command(*command, stdout) : help_write_overview(stdout);
        return NULL;
    }
    if (argv[0][0] == '-')
        return unknown_name("option before the command", argv[0], CHOICES("--help", "--version"));

    TRY(command_find(argv[0], command));
    struct arguments arguments;
    TRY(arguments_parse(*command, argc, argv, &arguments));
    if (argument_given(&arguments, help_option.name)) {
        help_write_command(*command, stdout);
        return NULL;
    }
    if ((*command)->reads_captures)
        memory_cap_apply();
    /* `run` passes signals on to its program, and what it leaves can be recovered. */
    if (!(*command)->runs_program)
        temporary_remove_on_signals();
    return (*command)->run(&arguments, status);
}

int main(int argc, char **argv) {
    /* As large as a pipe holds, so that a long report takes few writes. */
    static char buffer[1 << 16];
    if (!isatty(STDOUT_FILENO))
        setvbuf(stdout, buffer, _IOFBF, sizeof buffer);

    const struct command *command = NULL;
    int status = 0;
    CLEANUP(error_destroy_at) struct error *error = dispatch(argc - 1, argv + 1, &command, &status);
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        error = error_from_errno("cannot write to standard output");
    if (!error)
        return status;
    say("%s", error->message);
    if (status)
        return status;
    return command && command->failure_status ? command->failure_status : EXIT_BAD_INPUT;
}
