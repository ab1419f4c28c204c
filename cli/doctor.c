#include "cli/command.h"
#include "common/installed.h"
#include "common/settings.h"

/* The probe's output and exit status are the command's. */
// NOLINTNEXTLINE(readability-non-const-parameter): every command has this signature.
static struct error *run_doctor(const struct arguments *arguments, int *status) {
    (void)status;
    const char *cupti = argument_text(arguments, "cupti");
    if (cupti)
        setenv(SETTING_CUPTI, cupti, 1);
    AUTO_FREE char *probe = installed_path("gpuprof-probe");
    execl(probe, probe, NULL);
    return error_from_errno("this gpuprof can only read captures; to record, build it with the "
                            "headers of CUDA 12.6 or newer: %s",
                            probe);
}

const struct command command_doctor = {
    .name = "doctor",
    .summary = "check the driver, CUPTI and counter permission",
    .description =
        "Checks that this machine can record a program and read the hardware counters of "
        "each GPU, and names the fix for whatever fails. Exits 0 if all is well, and 1 if not.",
    .examples = "gpuprof doctor\ngpuprof doctor --cupti /usr/local/cuda/extras/CUPTI/lib64",
    .options =
        (const struct option_info[]){
            {"cupti", 0, OPTION_DIRECTORY, "DIR", "check the CUPTI in this folder"},
            {0},
        },
    .run = run_doctor,
};
