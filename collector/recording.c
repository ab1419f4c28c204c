/* gpuprof writes what it knows of the run into a spool of its own, so that `gpuprof recover` makes
 * the same capture as `gpuprof run`. */
#include "collector/recording.h"

#include <inttypes.h>

#include "collector/collector.h"
#include "collector/program.h"
#include "collector/sampler_launch.h"
#include "common/alloc.h"
#include "common/clock.h"
#include "common/settings.h"
#include "common/spool_writer.h"

enum { IDLE_MS = 20 };
/* How long a process that outlives the program gets to start using CUDA, or to obey a signal. */
#define GRACE_NS (2 * NS_PER_S)

struct recording {
    const struct recording_request *request;
    int64_t start_ns, end_ns;
    struct program program;
    struct spool_writer *spool;
    struct samplers *samplers;
    struct collector *collector;
};

static void recording_release(struct recording *recording) {
    samplers_destroy(recording->samplers);
    collector_destroy(recording->collector);
    spool_writer_destroy(recording->spool);
    program_release(&recording->program);
}

static void start_sampler(void *context, const uint8_t uuid[16]) {
    struct recording *recording = context;
    if (!recording->samplers)
        return;
    CLEANUP(error_destroy_at) struct error *error = samplers_start(recording->samplers, uuid);
    if (error)
        spool_writer_notice(recording->spool, false, error->message);
}

static void note_gone(void *context, int32_t pid, int64_t start_ns) {
    struct recording *recording = context;
    struct record_gone record = {.pid = pid, .start_ns = start_ns, .time_ns = clock_now_ns()};
    if (recording->spool)
        spool_writer_put(recording->spool, RECORD_GONE, &record, sizeof record, NULL, 0);
}

static void put_number(struct spool_writer *spool, const char *key, int64_t value) {
    AUTO_FREE char *text = text_format("%" PRId64, value);
    spool_writer_fact(spool, key, text);
}

static struct error *begin(struct recording *recording) {
    const struct recording_request *request = recording->request;
    TRY(program_prepare(&recording->program));
    if (request->sampler)
        recording->samplers = samplers_create(request->sampler, request->spool_directory);
    recording->start_ns = clock_now_ns();
    TRY(spool_writer_create(request->spool_directory, recording->start_ns, true,
                            &recording->spool));
    for (const struct fact *fact = request->facts; fact->key; fact++)
        if (fact->value)
            spool_writer_fact(recording->spool, fact->key, fact->value);
    int errnum = spool_writer_flush(recording->spool);
    if (errnum)
        return error_create(ERROR_SYSTEM, "cannot write in %s: %s", request->spool_directory,
                            strerror(errnum));
    AUTO_FREE char *start = text_format("%" PRId64, recording->start_ns);
    setenv(SETTING_START_NS, start, 1);
    setenv(SETTING_SPOOL, request->spool_directory, 1);
    return program_start(&recording->program, request->argv, request->library);
}

static void follow_program(struct recording *recording) {
    while (!recording->program.has_ended)
        program_wait(&recording->program, collector_poll(recording->collector) ? 0 : IDLE_MS);
    recording->end_ns = clock_now_ns();
}

/* Waits for the processes that the program left behind, for as long as they use CUDA. */
static void follow_orphans(struct recording *recording) {
    struct program *program = &recording->program;
    int64_t speak_ns = recording->end_ns + GRACE_NS, deadline_ns = speak_ns;
    for (bool is_over = false; !is_over;) {
        bool has_orphans = program_has_orphans();
        pid_t recorder = collector_recording_process(recording->collector);
        if (!recorder && !has_orphans)
            return;
        int64_t now_ns = clock_now_ns();
        if (recorder)
            recording->end_ns = now_ns;
        if (recorder && !program->was_told_to_stop)
            deadline_ns = now_ns + GRACE_NS;
        if (recorder && !program->was_told_to_stop && now_ns > speak_ns) {
            recording->request->say("the program has ended, but its process %d still uses CUDA; "
                                    "waiting for it (Ctrl-C to stop waiting)",
                                    recorder);
            speak_ns = INT64_MAX;
        }
        is_over = now_ns > deadline_ns;
        program_wait(program, collector_poll(recording->collector) ? 0 : IDLE_MS);
    }
    spool_writer_notice(recording->spool, false,
                        "The program left processes running, and what they did afterwards is not "
                        "recorded. Make it wait for them.");
}

static void end(struct recording *recording) {
    samplers_destroy(TAKE(recording->samplers));
    const struct program *program = &recording->program;
    put_number(recording->spool, "exit_status", program->exit_status);
    put_number(recording->spool, "wall_ns", recording->end_ns - recording->start_ns);
    if (program->fatal_signal) {
        AUTO_FREE char *name = text_format("SIG%s", sigabbrev_np(program->fatal_signal) ?: "RT");
        spool_writer_fact(recording->spool, "signal", name);
    }
    struct record_end record = {.ending = ENDING_EXIT, .time_ns = recording->end_ns};
    spool_writer_put(recording->spool, RECORD_END, &record, sizeof record, NULL, 0);
    spool_writer_destroy(TAKE(recording->spool));
}

struct error *recording_run(const struct recording_request *request, sqlite3 *db,
                            struct recording_result *result) {
    CLEANUP(recording_release) struct recording recording = {request};
    struct error *error = begin(&recording);
    *result = (struct recording_result){!error, recording.program.exit_status};
    if (error)
        return error;
    struct ingest_options options = {
        .device_in_use = start_sampler, .process_gone = note_gone, .context = &recording};
    recording.collector = collector_create(request->spool_directory, db, &options);
    follow_program(&recording);
    follow_orphans(&recording);
    end(&recording);
    result->exit_status = recording.program.exit_status;
    result->fatal_signal = recording.program.fatal_signal;
    return collector_finish(recording.collector);
}
