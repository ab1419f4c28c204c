#include "cli/memory_cap.h"

#include <stdbool.h>
#include <sys/resource.h>

static const rlim_t CAP_BYTES = (rlim_t)2 << 30;

/* Present only under AddressSanitizer, whose shadow memory alone is larger than the cap. */
extern void __asan_init(void) __attribute__((weak, visibility("default")));

static struct rlimit before;
static bool applied;

void memory_cap_apply(void) {
    if (!__asan_init && getrlimit(RLIMIT_DATA, &before) == 0 && before.rlim_cur > CAP_BYTES)
        applied = setrlimit(RLIMIT_DATA, &(struct rlimit){CAP_BYTES, before.rlim_max}) == 0;
}

void memory_cap_lift(void) {
    if (applied)
        setrlimit(RLIMIT_DATA, &before);
}
