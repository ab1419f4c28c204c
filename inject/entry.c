/* The ways into the library: being preloaded, and being named to CUDA as its injection library. */
#include <errno.h>
#include <stdlib.h>

#include "common/settings.h"
#include "inject/modules.h"
#include "inject/recording.h"
#include "inject/rivals.h"

/* CUDA calls this from cuInit. */
__attribute__((visibility("default"))) int InitializeInjection(void);

int InitializeInjection(void) {
    int errnum = errno;
    recording_start();
    if (recording_holds_cupti())
        rivals_shut_out();
    errno = errnum;
    return 1;
}

__attribute__((constructor)) static void on_load(void) {
    int errnum = errno;
    recording_prepare();
    const char *path = modules_own_path();
    if (*path) {
        setenv(CUDA_INJECTION_VARIABLE, path, 0);
        setenv(NVTX_INJECTION_VARIABLE, path, 0);
    }
    errno = errnum;
}
