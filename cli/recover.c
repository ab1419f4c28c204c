#include <fnmatch.h>

#include "cli/finish.h"
#include "collector/collector.h"
#include "common/record.h"

static struct error *collect(const struct arguments *arguments, sqlite3 *db) {
    struct ingest_options options = {.sysroot = argument_text(arguments, "sysroot")};
    if (options.sysroot && access(options.sysroot, X_OK) != 0)
        return error_from_errno("cannot use --sysroot %s", options.sysroot);
    CLEANUP(collector_destroy_at)
    struct collector *collector = collector_create(arguments->operands[0], db, &options);
    return collector_finish(collector);
}

static struct error *recover(const struct arguments *arguments, int *status) {
    *status = 0;
    const char *output = argument_text(arguments, "output");
    if (fnmatch("*" SPOOL_SUFFIX, output, 0) == 0)
        return error_create(ERROR_INPUT, "%s is the name of a spool: name another output", output);
    CLEANUP(draft_release) struct draft draft = {0};
    TRY(draft_open(&draft, arguments, output, "draft"));
    TRY(collect(arguments, draft.db));
    return draft_finish(&draft);
}

const struct command command_recover = {
    .name = "recover",
    .summary = "make a capture from the spools of a run",
    .operands = "SPOOL_DIR",
    .description =
        "Finishes the job of a `gpuprof run` that was killed or ran out of disk, whose spools are "
        "beside its output in OUTPUT.spool-XXXXXX. Also reads the gpuprof-spool of a program that "
        "was started with LD_PRELOAD by hand.\n"
        "Source lines come from the program's binaries, so recover before rebuilding them. The "
        "spools are left in place: delete them once you have the capture.",
    .examples = "gpuprof recover app.db.spool-Xy12ab -o app.db",
    .options =
        (const struct option_info[]){
            {"output", 'o', OPTION_FILE, "FILE", "the capture to write", .required = true},
            DRAFT_OPTIONS,
            {"sysroot", 0, OPTION_DIRECTORY, "DIR",
             "look for the program's binaries under DIR first"},
            {0},
        },
    .min_operands = 1,
    .max_operands = 1,
    .run = recover,
};
