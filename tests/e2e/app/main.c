#include <pthread.h>

#include "tests/e2e/app/app.h"

void check(int result, const char *call) {
    if (result) {
        fprintf(stderr, "app: %s gave %d\n", call, result);
        exit(70);
    }
}

const char *option(const struct step *step, const char *key, const char *fallback) {
    size_t length = strlen(key);
    for (const char *const *word = step->words; *word; word++)
        if (strncmp(*word, key, length) == 0 && (*word)[length] == '=')
            return *word + length + 1;
    return fallback;
}

int64_t number(const struct step *step, const char *key, int64_t fallback) {
    const char *text = option(step, key, NULL);
    return text ? strtoll(text, NULL, 0) : fallback;
}

void *named(const char *name, size_t size) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct {
        char name[64];
        _Alignas(8) char thing[256];
    } things[1024];
    CHECK(size > sizeof things->thing);
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (things[i].name[0] && !IS(things[i].name, name))
        CHECK(++i == COUNT_OF(things));
    snprintf(things[i].name, sizeof things->name, "%s", name);
    pthread_mutex_unlock(&lock);
    return things[i].thing;
}

static const struct verb *parse(const char *text, struct step *step) {
    *step = (struct step){0};
    snprintf(step->text, sizeof step->text, "%s", text);
    char *rest = step->text;
    for (size_t i = 0; rest && i + 1 < COUNT_OF(step->words); i++)
        step->words[i] = strsep(&rest, " ");
    const struct verb *const tables[] = {gpu_verbs, memory_verbs, host_verbs, tool_verbs};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct verb *verb = tables[i]; verb->name; verb++)
            if (IS(verb->name, step->text))
                return verb;
    fprintf(stderr, "app: no such step: %s\n", text);
    exit(70);
}

/* Returns the step that ends the block. */
static char **walk(char **steps, bool running) {
    for (; *steps && !IS(*steps, "end"); steps++) {
        struct step step;
        const struct verb *verb = parse(*steps, &step);
        step.body = steps + 1;
        if (running)
            verb->run(&step);
        if (verb->opens_block)
            CHECK(!*(steps = walk(step.body, false)));
    }
    return steps;
}

void run_steps(char **steps) {
    walk(steps, true);
}

int main(int argc, char **argv) {
    (void)argc;
    setvbuf(stdout, NULL, _IOLBF, 0);
    run_steps(argv + 1);
    return 0;
}
