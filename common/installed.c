#include "common/installed.h"

#include <libgen.h>

#include "common/alloc.h"

char *installed_path(const char *name) {
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    return text_format("%s/" GPUPROF_PRIVATE_DIR "/%s", dirname(dirname(program)), name);
}
