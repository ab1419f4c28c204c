#include "analyzer/units.h"

#include <stdio.h>
#include <string.h>

const char *const unit_names[] = {
#define X(id, name) name,
    UNITS(X)
#undef X
};

const char *const method_words[METHOD_COUNT] = {NULL, "exact", "sampled", "computed"};

/* Beyond this, a double no longer holds every whole number. */
static const double LARGEST_PLAIN = 9e15;

static int decimals(double value) {
    double size = fabs(value);
    return size >= 99.95 || size == 0 ? 0 : size >= 9.995 ? 1 : size >= 0.0995 ? 2 : 3;
}

static struct label grouped(double value) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%.0f", fabs(value));
    struct label label = {""};
    char *end = value <= -0.5 ? stpcpy(label.text, "-") : label.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return label;
}

static struct label with_suffix(double value, int places, const char *suffix) {
    struct label label;
    snprintf(label.text, sizeof label.text, fabs(value) > LARGEST_PLAIN ? "%.*e%s" : "%.*f%s",
             places, value, suffix);
    return label;
}

static struct label scaled(double value, double step, const char *const *suffixes) {
    int level = 0;
    for (; fabs(value) >= step - 0.5 && suffixes[level + 1]; level++)
        value /= step;
    return with_suffix(value, level ? decimals(value) : 0, suffixes[level]);
}

#define SUFFIXES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define DECIMAL_SUFFIXES(name) \
    SUFFIXES(" " name, " k" name, " M" name, " G" name, " T" name, " P" name)

struct label unit_format(enum unit unit, double value) {
    if (!isfinite(value))
        return (struct label){"-"};
    switch (unit) {
    case UNIT_ID:
        return with_suffix(value, 0, "");
    case UNIT_COUNT:
        return fabs(value) > LARGEST_PLAIN ? with_suffix(value, 2, "") : grouped(value);
    case UNIT_PERCENT:
        return with_suffix(value, fabs(value) >= 99.95 || value == 0 ? 0 : 1, "%");
    case UNIT_NS:
        return scaled(value, 1000, SUFFIXES(" ns", " µs", " ms", " s"));
    case UNIT_BYTES:
        return scaled(value, 1024, SUFFIXES(" B", " KiB", " MiB", " GiB", " TiB", " PiB"));
    case UNIT_BYTES_PER_S:
        return scaled(value, 1000, DECIMAL_SUFFIXES("B/s"));
    case UNIT_FLOPS:
        return scaled(value, 1000, DECIMAL_SUFFIXES("FLOP"));
    case UNIT_FLOPS_PER_S:
        return scaled(value, 1000, DECIMAL_SUFFIXES("FLOP/s"));
    default:
        return with_suffix(value, decimals(value), "");
    }
}
