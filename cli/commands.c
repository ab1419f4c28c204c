#include <string.h>

#include "cli/options.h"

/* In the order of the help. Each is `command_NAME`, in cli/NAME.c. */
#define COMMANDS(X) \
    X(run)          \
    X(report)       \
    X(diff)         \
    X(baseline)     \
    X(gate)         \
    X(export)       \
    X(query)        \
    X(merge)        \
    X(recover)      \
    X(doctor)

#define X(name) extern const struct command command_##name;
COMMANDS(X)
#undef X

const struct command *const command_table[] = {
#define X(name) &command_##name,
    COMMANDS(X) NULL
#undef X
};

struct error *command_find(const char *name, const struct command **out) {
    const char *names[COUNT_OF(command_table)] = {0};
    for (size_t i = 0; (*out = command_table[i]); i++) {
        names[i] = command_table[i]->name;
        if (strcmp(name, names[i]) == 0)
            return NULL;
    }
    if (strchr(name, '/') && access(name, X_OK) == 0)
        return error_create(ERROR_INPUT, "to profile a program, use `gpuprof run %s`", name);
    return unknown_name("command", name, names);
}
