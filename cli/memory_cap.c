#include "cli/memory_cap.h"

#include <stdbool.h>
#include <sys/resource.h>

static const rlim_t CAP_BYTES = (rlim_t)2 << 30;

static struct rlimit before;
static bool applied;

void memory_cap_apply(void) {
    /* AddressSanitizer's shadow memory alone is larger than the cap. */
#ifndef __SANITIZE_ADDRESS__
    if (getrlimit(RLIMIT_DATA, &before) == 0 && before.rlim_cur > CAP_BYTES)
        applied = setrlimit(RLIMIT_DATA, &(struct rlimit){CAP_BYTES, before.rlim_max}) == 0;
#else
    (void)CAP_BYTES;
#endif
}

void memory_cap_lift(void) {
    if (applied)
        setrlimit(RLIMIT_DATA, &before);
}
