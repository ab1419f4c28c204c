#include <string.h>

#include "cli/manual/manual.h"

static const struct {
    const char *name;
    void (*write)(FILE *out);
} products[] = {
    {"man", write_man_page},
    {"bash", write_bash_completion},
    {"zsh", write_zsh_completion},
    {"commands", write_commands_reference},
    {"reports", write_metrics_reference},
};

int main(int argc, char **argv) {
    for (size_t i = 0; argc == 2 && i < COUNT_OF(products); i++) {
        if (strcmp(argv[1], products[i].name) == 0) {
            products[i].write(stdout);
            return fclose(stdout) != 0;
        }
    }
    fputs("usage: gpuprof-manual man|bash|zsh|commands|reports\n", stderr);
    return EXIT_BAD_INPUT;
}
