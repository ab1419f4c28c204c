#include "cli/manual/manual.h"

/* Follows the cases, which set `words`, or else leave the shell to complete file names. */
static const char DRIVER[] =
    "_gpuprof() {\n"
    "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=\n"
    "    COMPREPLY=()\n"
    "    if [[ $current == = ]]; then\n"
    "        current=\n"
    "    elif [[ $previous == = ]]; then\n"
    "        previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    fi\n"
    "    if ((COMP_CWORD == 1)); then\n"
    "        _gpuprof_words - -\n"
    "    elif ! _gpuprof_words \"${COMP_WORDS[1]}\" \"$previous\" && [[ $current == -* ]]; then\n"
    "        _gpuprof_words \"${COMP_WORDS[1]}\" -\n"
    "    fi\n"
    "    if [[ -n $words ]]; then\n"
    "        mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
    "    fi\n"
    "}\n\n"
    "complete -o default -o bashdefault -F _gpuprof gpuprof\n";

static void put_cases(FILE *out, const struct command *command) {
    fprintf(out, "    '%s -') words='", command->name);
    FOR_EACH_OPTION(option, command)
    fprintf(out, "--%s ", option->name);
    fputs("' ;;\n", out);
    FOR_EACH_OPTION(option, command) {
        if (!option->choices)
            continue;
        AUTO_FREE char *choices = names_join(option->choices, " ");
        fprintf(out, "    '%s --%s'", command->name, option->name);
        if (option->letter)
            fprintf(out, " | '%s -%c'", command->name, option->letter);
        fprintf(out, ") words='%s' ;;\n", choices);
    }
}

void write_bash_completion(FILE *out) {
    fputs("# shellcheck shell=bash\n\n"
          "# Sets `words` to what may follow an option of a command. A lone dash means any.\n"
          "_gpuprof_words() {\n    case \"$1 $2\" in\n    '- -' | 'help help') words='",
          out);
    FOR_EACH_COMMAND(command)
    fprintf(out, "%s ", command->name);
    fputs("--help --version' ;;\n", out);
    FOR_EACH_COMMAND(command)
    put_cases(out, command);
    fputs("    *) return 1 ;;\n    esac\n}\n\n", out);
    fputs(DRIVER, out);
}
