#include "common/mangled.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "common/prefix.h"

/* An identifier stands after its length. Other numbers are taken for lengths too, which does no
 * harm, since the same ones come in both builds. */
char *mangled_name_key(const char *name, enum name_key key) {
    char *result = strdup(name);
    if (!result || key == NAME_KEY_EXACT || !starts_with(name, "_Z"))
        return result;
    const char *at = name + strlen("_Z");
    char *end = result + strlen("_Z");
    if (key == NAME_KEY_FUNCTION)
        at += strspn(at, "NL");
    while (*at) {
        if (!isdigit((unsigned char)*at)) {
            if (key == NAME_KEY_FUNCTION)
                break;
            *end++ = *at++;
            continue;
        }
        char *identifier;
        size_t length = strtoul(at, &identifier, 10);
        const char *next = identifier + strnlen(identifier, length);
        if (!starts_with(identifier, "_GLOBAL__N_") && !starts_with(identifier, "_INTERNAL_"))
            end = mempcpy(end, at, next - at);
        at = next;
    }
    *end = '\0';
    return result;
}
