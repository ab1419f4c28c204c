/* Stands in for dlclose: another library may come to lie at the same addresses. */
#include <dlfcn.h>

#include "inject/modules.h"
#include "inject/recording.h"

__attribute__((visibility("default"))) int dlclose(void *library) {
    static __typeof__(dlclose) *_Atomic real;
    if (!real)
        real = (__typeof__(dlclose) *)dlsym(RTLD_NEXT, "dlclose");
    int result = real(library);
    if (recording_is_ours())
        modules_count_unloads();
    return result;
}
