#include "inject/selection.h"

#include <libiberty/demangle.h>
#include <regex.h>

#include "inject/settings.h"
#include "inject/spool.h"

static regex_t pattern;
static bool compiled;

void selection_start(void) {
    if (!settings.kernel)
        return;
    compiled = regcomp(&pattern, settings.kernel, REG_EXTENDED | REG_NOSUB) == 0;
    if (!compiled)
        spool_notice(false, "No kernel was counted: \"%s\" is not a regular expression.",
                     settings.kernel);
}

static bool matches(const char *name) {
    return name && regexec(&pattern, name, 0, NULL, 0) == 0;
}

bool selection_has_kernel(const char *mangled_name) {
    if (!compiled)
        return !settings.kernel;
    if (matches(mangled_name))
        return true;
    AUTO_FREE char *name = cplus_demangle_v3(mangled_name, DMGL_PARAMS | DMGL_ANSI);
    return matches(name);
}

bool selection_has_range(bool in_chosen_range) {
    return !settings.range || in_chosen_range;
}
