#include "collector/demangle.h"

#include <libiberty/demangle.h>
#include <string.h>

#include "common/alloc.h"

/* libiberty gives up at 1,024 characters, which library kernels often exceed. Its use of the stack
 * grows with the name, so there must still be a limit. */
enum { MAX_MANGLED_BYTES = 16384 };

static char *demangle(const char *symbol, int options) {
    if (strnlen(symbol, MAX_MANGLED_BYTES) == MAX_MANGLED_BYTES)
        return NULL;
    return cplus_demangle_v3(symbol, options | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT);
}

char *demangle_signature(const char *symbol) {
    return demangle(symbol, DMGL_PARAMS) ?: text_copy(symbol);
}

char *demangle_name(const char *symbol) {
    return demangle(symbol, 0) ?: must(strndup(symbol, strcspn(symbol, ".@") ?: strlen(symbol)));
}
