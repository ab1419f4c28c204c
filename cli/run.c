#include <signal.h>
#include <string.h>

#include "cli/finish.h"
#include "cli/output.h"
#include "cli/run_settings.h"
#include "cli/say.h"
#include "collector/recording.h"
#include "common/alloc.h"
#include "common/installed.h"
#include "common/rank.h"
#include "common/shell.h"

enum { EXIT_RUN_FAILED = 125 };

static struct error *record(const struct arguments *arguments, const struct draft *draft,
                            struct recording_result *result) {
    AUTO_FREE char *command = shell_join((const char *const *)arguments->operands);
    int rank = rank_from_environment();
    AUTO_FREE char *rank_text = rank < 0 ? NULL : text_format("%d", rank);
    AUTO_FREE char *library = installed_path("libgpuprof_inject.so");
    AUTO_FREE char *sampler = installed_path("gpuprof-sampler");
    AUTO_FREE char *window = run_window(arguments);
    AUTO_FREE char *selection = run_selection(arguments);
    const char *counters = run_counters(arguments);
    struct recording_request request = {
        .argv = arguments->operands,
        .spool_directory = draft->directory,
        .library = library,
        .sampler = strcmp(counters, "sampled") == 0 ? sampler : NULL,
        .facts =
            (const struct fact[]){
                {"command", command},
                {"rank", rank_text},
                {"counters", counters},
                {"source", argument_text(arguments, "source")},
                {"like", argument_given(arguments, "like") ? "1" : NULL},
                {"window", window},
                {"selection", selection},
                {0},
            },
        .say = say,
    };
    return recording_run(&request, draft->db, result);
}

static struct error *point_to_spools(struct error *error, const struct draft *draft) {
    AUTO_FREE char *command = SHELL_LINE("gpuprof", "recover", draft->directory, "-o");
    struct error *wider = error_create(error->code, "%s; what was recorded is kept, for `%s FILE`",
                                       error->message, command);
    error_destroy(error);
    return wider;
}

static struct error *profile(const struct arguments *arguments, struct recording_result *result) {
    AUTO_FREE char *path = NULL;
    TRY(run_output_path(arguments, &path));
    const char *inputs[] = {arguments->operands[0], argument_text(arguments, "like")};
    TRY(output_check_apart(path, inputs, COUNT_OF(inputs)));
    CLEANUP(draft_release) struct draft draft = {0};
    TRY(draft_open(&draft, arguments, path, "spool"));
    TRY(run_settings_apply(arguments, draft.directory));

    struct error *error = record(arguments, &draft, result);
    if (!result->has_started)
        return error;
    draft.keep_directory = argument_given(arguments, "keep-spool");
    if (draft.keep_directory)
        say("the spools are in %s", draft.directory);
    error = error ?: draft_finish(&draft);
    if (!error || draft.is_placed)
        return error;
    draft.keep_directory = true;
    return point_to_spools(error, &draft);
}

/* A shell leaves a loop on Ctrl-C only if its child dies of it. */
static void die_of_interrupt(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    raise(SIGINT);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}

static struct error *run(const struct arguments *arguments, int *status) {
    struct recording_result result = {0};
    struct error *error = profile(arguments, &result);
    *status = result.exit_status;
    if (!error && result.fatal_signal == SIGINT)
        die_of_interrupt();
    return error;
}

static const struct option_info options[] = {
    {"output", 'o', OPTION_FILE, "FILE",
     "the capture to write, with %p, %h and %r for process, host and rank"},
    DRAFT_OPTIONS,
    {"counters", 0, OPTION_CHOICE, "MODE",
     "count launches where it is safe and cheap, count them regardless, sample from outside, or "
     "only trace",
     CHOICES("auto", "all", "sampled", "off")},
    {"kernel", 0, OPTION_TEXT, "REGEX", "count only kernels whose name matches", .only_once = true},
    {"range", 0, OPTION_TEXT, "NVTX_NAME", "count only launches inside this NVTX range",
     .only_once = true},
    {"launch-skip", 0, OPTION_COUNT, "N", "leave the first N launches of each shape uncounted"},
    {"counter-budget", 0, OPTION_SECONDS, "S",
     "seconds to spend on counting, in place of 5 plus 5% of the run"},
    {"like", 0, OPTION_FILE, "BASELINE", "count the launches that this baseline counted",
     .only_once = true},
    {"source", 0, OPTION_CHOICE, "MODE", "measure kernels by source line, in place of counters",
     CHOICES("stalls", "memory")},
    {"cupti", 0, OPTION_DIRECTORY, "DIR", "load libcupti from DIR"},
    {"delay", 0, OPTION_SECONDS, "S", "start recording after S seconds"},
    {"duration", 0, OPTION_SECONDS, "S", "stop recording S seconds after it starts"},
    {"profiler-api", .type = OPTION_FLAG,
     .help = "record only between cudaProfilerStart and cudaProfilerStop"},
    {"keep-spool", .type = OPTION_FLAG, .help = "keep the raw records, for `gpuprof recover`"},
    {0},
};

const struct command command_run = {
    .name = "run",
    .summary = "profile a program",
    .operands = "PROGRAM [ARG...]",
    .description =
        "Runs the program, records the CUDA work of all its processes, and says what to fix first. "
        "Writes gpuprof-PROGRAM-PID.db and an HTML report beside it.\n"
        "The program's streams, signals and exit status pass through, and gpuprof speaks on "
        "standard error. After Ctrl-C the report still comes. gpuprof itself fails with 125, or "
        "with 126 or 127 if the program cannot be run.",
    .examples = "gpuprof run ./app --size 1024\n"
                "gpuprof run --delay 30 --duration 5 -o train.db python train.py\n"
                "mpirun -n 4 gpuprof run -o rank%r.db ./app",
    .options = options,
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .runs_program = true,
    .failure_status = EXIT_RUN_FAILED,
    .run = run,
};
