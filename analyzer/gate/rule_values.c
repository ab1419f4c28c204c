#include "analyzer/gate/rule_values.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "common/alloc.h"
#include "common/nearest.h"

struct suffix {
    const char *text;
    enum unit unit;
    double factor;
};

#define DECIMAL(unit, name)                                                                 \
    {name, unit, 1}, {"k" name, unit, 1e3}, {"M" name, unit, 1e6}, {"G" name, unit, 1e9}, { \
        "T" name, unit, 1e12                                                                \
    }
#define BINARY(unit, name)                                                             \
    {"Ki" name, unit, 0x1p10}, {"Mi" name, unit, 0x1p20}, {"Gi" name, unit, 0x1p30}, { \
        "Ti" name, unit, 0x1p40                                                        \
    }

/* Letter case is free, so no two of one unit may differ in case alone. */
static const struct suffix suffixes[] = {
    {"", UNIT_COUNT, 1},
    {"", UNIT_NUMBER, 1},
    {"%", UNIT_PERCENT, 1},
    {"points", UNIT_PERCENT, 1},
    {"point", UNIT_PERCENT, 1},
    {"ms", UNIT_NS, 1e6},
    {"us", UNIT_NS, 1e3},
    {"\u00b5s", UNIT_NS, 1e3},
    {"\u03bcs", UNIT_NS, 1e3},
    {"ns", UNIT_NS, 1},
    {"s", UNIT_NS, 1e9},
    BINARY(UNIT_BYTES, "B"),
    DECIMAL(UNIT_BYTES, "B"),
    {"bytes", UNIT_BYTES, 1},
    DECIMAL(UNIT_BYTES_PER_S, "B/s"),
    BINARY(UNIT_BYTES_PER_S, "B/s"),
    DECIMAL(UNIT_FLOPS, "FLOP"),
    DECIMAL(UNIT_FLOPS_PER_S, "FLOP/s"),
    {"", UNIT_FLOPS_PER_BYTE, 1},
    {"FLOP/B", UNIT_FLOPS_PER_BYTE, 1},
};

/* Reads digits, a point and an exponent, and gives what follows them. */
static struct error *parse_number(const char *text, double *number, const char **rest) {
    char *end;
    *number = strtod(text, &end);
    bool decimal = (size_t)(end - text) <= strspn(text, "0123456789.eE+-");
    if (end == text || !decimal || !(*number >= 0 && *number < 1e30))
        return error_create(ERROR_INPUT, "'%s' is not a number from 0 up", text);
    if (*end == ',' && isdigit((unsigned char)end[1]))
        return error_create(ERROR_INPUT,
                            "the comma in '%s' can be read in two ways; write 1500 or 1.5", text);
    *rest = end + strspn(end, " \t");
    return NULL;
}

static struct error *apply_suffix(const char *text, enum measure measure, double *number) {
    struct measure_info info = measure_info(measure);
    struct nearest search = {text};
    for (const struct suffix *suffix = suffixes; suffix < suffixes + COUNT_OF(suffixes); suffix++) {
        if (suffix->unit != info.unit)
            continue;
        if (!strcasecmp(text, suffix->text)) {
            *number *= suffix->factor;
            return NULL;
        }
        nearest_consider(&search, suffix->text);
    }
    if (!*text && *number == 0)
        return NULL;
    if (!*text)
        return error_create(ERROR_INPUT, "%s needs a unit, such as '%g %s'", info.name, *number,
                            search.name);
    if (!*search.name)
        return error_create(ERROR_INPUT, "%s takes a plain number, without '%s'", info.name, text);
    return error_create(ERROR_INPUT, "'%s' is no unit of %s; the nearest is '%s'", text, info.name,
                        search.name);
}

struct error *rule_parse_limit(const char *text, enum measure measure, double *limit) {
    const char *suffix = "";
    TRY(parse_number(text, limit, &suffix));
    return apply_suffix(suffix, measure, limit);
}

static struct error *parse_part(const char *text, enum measure measure,
                                struct tolerance *tolerance) {
    double number;
    const char *suffix = "";
    TRY(parse_number(text + strspn(text, " \t"), &number, &suffix));
    if (!strcmp(suffix, "%")) {
        tolerance->relative = fmax(tolerance->relative, number / 100);
        return NULL;
    }
    TRY(apply_suffix(suffix, measure, &number));
    tolerance->absolute = fmax(tolerance->absolute, number);
    return NULL;
}

struct error *rule_parse_tolerance(const char *text, enum measure measure,
                                   struct tolerance *tolerance) {
    static const char joint[] = " or ";
    *tolerance = (struct tolerance){0};
    AUTO_FREE char *first = text_copy(text);
    char *second = strcasestr(first, joint);
    if (second) {
        TRY(parse_part(second + strlen(joint), measure, tolerance));
        while (second > first && isblank((unsigned char)second[-1]))
            second--;
        *second = '\0';
    }
    return parse_part(first, measure, tolerance);
}
