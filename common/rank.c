#include "common/rank.h"

#include <limits.h>

#include "common/cleanup.h"

/* Innermost launcher first: torchrun and mpirun both run inside Slurm jobs. */
static const char *const variables[] = {
    "RANK",        "OMPI_COMM_WORLD_RANK", "PMIX_RANK",    "PMI_RANK", "MV2_COMM_WORLD_RANK",
    "PALS_RANKID", "FLUX_TASK_RANK",       "SLURM_PROCID",
};

int rank_from_environment(void) {
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *text = getenv(variables[i]) ?: "";
        char *end;
        long rank = strtol(text, &end, 10);
        if (end != text && !*end && rank >= 0 && rank <= INT_MAX)
            return (int)rank;
    }
    return -1;
}
