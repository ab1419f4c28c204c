/* Numbers with a unit, and with an account of how they were had. */
#pragma once

#include <math.h>
#include <stdbool.h>

/* X(identifier, the name that JSON gives it) */
#define UNITS(X)                                               \
    X(UNIT_TEXT, "text")                                       \
    X(UNIT_ID, "id") /* A whole number that counts nothing. */ \
    X(UNIT_COUNT, "count")                                     \
    X(UNIT_NUMBER, "number") /* A ratio or a mean. */          \
    X(UNIT_PERCENT, "percent")                                 \
    X(UNIT_NS, "ns")                                           \
    X(UNIT_BYTES, "bytes")                                     \
    X(UNIT_BYTES_PER_S, "bytes/s")                             \
    X(UNIT_FLOPS, "flop")                                      \
    X(UNIT_FLOPS_PER_S, "flop/s")                              \
    X(UNIT_FLOPS_PER_BYTE, "flop/byte")

enum unit {
#define X(id, name) id,
    UNITS(X)
#undef X
};

extern const char *const unit_names[];

/* Text that needs no freeing. As a call's result it lasts to the end of the statement. */
struct label {
    char text[80];
};

/* For people, to about three digits: "1.25 ms", "64.0 MiB", "2.41 TB/s", "12,345". NAN is "-". */
struct label unit_format(enum unit unit, double value);
#define FORMATTED(unit, value) (unit_format(unit, value).text)

enum method { METHOD_NONE, METHOD_EXACT, METHOD_SAMPLED, METHOD_COMPUTED, METHOD_COUNT };

/* NULL, "exact", "sampled" and "computed". */
extern const char *const method_words[METHOD_COUNT];

struct quantity {
    double value; /* NAN if missing. */
    double error; /* If sampled, the half-width of the interval that holds the true value. */
    enum method method;
    const char *missing; /* Why, if it is. */
};

static inline bool quantity_known(struct quantity quantity) {
    return !isnan(quantity.value);
}

/* For qsort: -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* NAN unless the divisor is above zero. */
static inline double ratio(double dividend, double divisor) {
    return divisor > 0 ? dividend / divisor : NAN;
}

static inline double percent(double part, double whole) {
    return 100 * ratio(part, whole);
}
