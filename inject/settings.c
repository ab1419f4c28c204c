#include "inject/settings.h"

#include <locale.h>
#include <string.h>
#include <strings.h>

#include "common/clock.h"
#include "common/settings.h"

struct settings settings;

const char *const counter_mode_words[] = {"auto", "all", "sampled", "off", NULL};

/* A copy, because the program may change its environment. */
static const char *read_text(const char *name) {
    const char *value = getenv(name);
    return value && *value ? strdup(value) : NULL;
}

/* The index of the value among `words`; 0 if it is unset. */
static int read_word(const char *name, const char *const *words) {
    const char *value = getenv(name);
    if (!value || !*value)
        return 0;
    for (int i = 0; words[i]; i++)
        if (strcasecmp(value, words[i]) == 0)
            return i;
    settings.invalid = name;
    return 0;
}

static int64_t read_number(const char *name, int64_t scale, int64_t unset) {
    const char *value = getenv(name);
    if (!value || !*value)
        return unset;
    char *end;
    long double number = strtold_l(value, &end, newlocale(LC_ALL_MASK, "C", NULL)) * scale;
    if (!*end && number >= 0 && number < 0x1p62L)
        return (int64_t)number;
    settings.invalid = name;
    return unset;
}

/* Absolute, because the program may change directory before it starts CUDA. */
static const char *spool_directory(void) {
    const char *directory = getenv(SETTING_SPOOL);
    directory = directory && *directory ? directory : "gpuprof-spool";
    AUTO_FREE char *here = *directory == '/' ? NULL : get_current_dir_name();
    char *path;
    return asprintf(&path, "%s%s%s", here ?: "", here ? "/" : "", directory) < 0 ? "." : path;
}

void settings_read(void) {
    settings.process_start_ns = clock_now_ns();
    settings.run_start_ns = read_number(SETTING_START_NS, 1, settings.process_start_ns);
    settings.spool = spool_directory();
    settings.kernel = read_text(SETTING_KERNEL);
    settings.range = read_text(SETTING_RANGE);
    settings.like = read_text(SETTING_LIKE);
    settings.cupti = read_text(SETTING_CUPTI);
    settings.counters = read_word(SETTING_COUNTERS, counter_mode_words);
    settings.source = read_word(SETTING_SOURCE, (const char *[]){"", "stalls", "memory", NULL});
    if (settings.source)
        settings.counters = COUNTERS_OFF;
    settings.launch_skip = (uint32_t)read_number(SETTING_LAUNCH_SKIP, 1, 0);
    settings.budget_ns = read_number(SETTING_COUNTER_BUDGET, NS_PER_S, -1);
    settings.delay_ns = read_number(SETTING_DELAY, NS_PER_S, 0);
    settings.duration_ns = read_number(SETTING_DURATION, NS_PER_S, -1);
    settings.profiler_api = read_number(SETTING_PROFILER_API, 1, 0);
}
