#include "cli/run_settings.h"

#include <limits.h>
#include <regex.h>
#include <sys/param.h>

#include "analyzer/compare/baseline.h"
#include "cli/output.h"
#include "cli/say.h"
#include "common/alloc.h"
#include "common/rank.h"
#include "common/settings.h"
#include "common/shell.h"

static struct error *expand(const char *pattern, FILE *out) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    for (const char *c = pattern; *c; c++) {
        if (*c != '%' || *++c == '%')
            putc(*c, out);
        else if (*c == 'p')
            fprintf(out, "%d", getpid());
        else if (*c == 'h')
            fputs(host, out);
        else if (*c == 'r')
            fprintf(out, "%d", MAX(rank_from_environment(), 0));
        else
            return error_create(
                ERROR_INPUT, "-o %s: %% must begin %%p (process), %%h (host), %%r (rank) or %%%%",
                pattern);
    }
    return NULL;
}

struct error *run_output_path(const struct arguments *arguments, char **out) {
    const char *pattern = argument_text(arguments, "output");
    if (!pattern) {
        *out = text_format("gpuprof-%.100s-%d.db", basename(arguments->operands[0]), getpid());
        return NULL;
    }
    size_t size;
    CLEANUP(fclose_at) FILE *stream = must(open_memstream(out, &size));
    return expand(pattern, stream);
}

const char *run_counters(const struct arguments *arguments) {
    return argument_text(arguments, "counters")
               ?: argument_given(arguments, "source") ? "off"
                                                      : "auto";
}

char *run_window(const struct arguments *arguments) {
    double delay = argument_number(arguments, "delay", 0);
    double duration = argument_number(arguments, "duration", 0);
    AUTO_FREE char *start = delay > 0 ? text_format(" --delay %g", delay) : NULL;
    AUTO_FREE char *length = duration > 0 ? text_format(" --duration %g", duration) : NULL;
    AUTO_FREE char *all =
        text_format("%s%s%s", start ?: "", length ?: "",
                    argument_given(arguments, "profiler-api") ? " --profiler-api" : "");
    return *all ? text_copy(all + 1) : NULL;
}

char *run_selection(const struct arguments *arguments) {
    const char *kernel = argument_text(arguments, "kernel");
    const char *range = argument_text(arguments, "range");
    if (!kernel)
        return range ? SHELL_LINE("--range", range) : NULL;
    return SHELL_LINE("--kernel", kernel, range ? "--range" : NULL, range);
}

static bool counts_exactly(const struct arguments *arguments) {
    const char *counters = run_counters(arguments);
    return strcmp(counters, "auto") == 0 || strcmp(counters, "all") == 0;
}

static struct error *check_modes(const struct arguments *arguments) {
    const char *counters = run_counters(arguments);
    bool has_source = argument_given(arguments, "source");
    if (has_source && strcmp(counters, "off") != 0)
        return error_create(ERROR_INPUT,
                            "--source and --counters %s cannot share the GPU: make a run with "
                            "each, and join them with `gpuprof merge`",
                            counters);
    if (argument_given(arguments, "like") && !counts_exactly(arguments))
        return error_create(ERROR_INPUT, "--like chooses launches to count exactly, so it needs "
                                         "--counters auto or all, and no --source");
    return NULL;
}

/* A script may vary --counters alone, so these are no errors. */
static void warn_of_idle_options(const struct arguments *arguments) {
    static const struct {
        const char *name;
        bool serves_source;
    } choosers[] = {{"kernel", true}, {"range", true}, {"launch-skip"}, {"counter-budget"}};
    bool has_source = argument_given(arguments, "source");
    for (size_t i = 0; i < COUNT_OF(choosers) && !counts_exactly(arguments); i++)
        if (argument_given(arguments, choosers[i].name) &&
            !(has_source && choosers[i].serves_source))
            say("--%s has no effect here: it chooses launches for --counters auto or all",
                choosers[i].name);
}

static struct error *check_pattern(const char *pattern) {
    regex_t regex;
    int status = regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB);
    if (status == 0) {
        regfree(&regex);
        return NULL;
    }
    char reason[128];
    regerror(status, &regex, reason, sizeof reason);
    return error_create(ERROR_INPUT, "--kernel %s is not a regular expression: %s", pattern,
                        reason);
}

static struct error *write_plan(const char *baseline, const char *path) {
    AUTO_FREE char *plan = NULL;
    TRY(baseline_plan(baseline, &plan));
    CLEANUP(output_release) struct output output = {0};
    TRY(output_open(&output, path));
    fputs(plan, output.stream);
    return output_commit(&output);
}

static void set(const char *variable, const char *value) {
    if (value)
        setenv(variable, value, 1);
    else
        unsetenv(variable);
}

static const struct {
    const char *option, *variable;
} plain_settings[] = {
    {"kernel", SETTING_KERNEL},           {"range", SETTING_RANGE},
    {"launch-skip", SETTING_LAUNCH_SKIP}, {"counter-budget", SETTING_COUNTER_BUDGET},
    {"source", SETTING_SOURCE},           {"delay", SETTING_DELAY},
    {"duration", SETTING_DURATION},
};

struct error *run_settings_apply(const struct arguments *arguments, const char *directory) {
    TRY(check_modes(arguments));
    warn_of_idle_options(arguments);
    if (argument_given(arguments, "kernel"))
        TRY(check_pattern(argument_text(arguments, "kernel")));
    for (size_t i = 0; i < COUNT_OF(plain_settings); i++)
        set(plain_settings[i].variable, argument_text(arguments, plain_settings[i].option));
    set(SETTING_COUNTERS, run_counters(arguments));
    set(SETTING_PROFILER_API, argument_given(arguments, "profiler-api") ? "1" : NULL);

    /* Where CUPTI lives belongs to the machine, so the environment's choice stands. */
    const char *cupti = argument_text(arguments, "cupti");
    AUTO_FREE char *absolute_cupti = cupti ? realpath(cupti, NULL) : NULL;
    if (cupti && !absolute_cupti)
        return error_from_errno("cannot use --cupti %s", cupti);
    if (cupti)
        set(SETTING_CUPTI, absolute_cupti);

    const char *baseline = argument_text(arguments, "like");
    AUTO_FREE char *plan = baseline ? text_format("%s/like.plan", directory) : NULL;
    set(SETTING_LIKE, plan);
    return baseline ? write_plan(baseline, plan) : NULL;
}
