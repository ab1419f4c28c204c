/* A rules file. docs/gates.md describes the format. */
#pragma once

#include "analyzer/compare/measures.h"
#include "common/vec.h"

#define RULES_MAX_BYTES (1 << 20)
#define RULES_MAX_COUNT 1000

enum rule_kind {
    RULE_MAX,
    RULE_MIN,
    RULE_TOLERANCE,
    RULE_OFF, /* No tolerance applies, not even the default one. */
};

/* What follows the dot of a key. RULE_OFF is a tolerance of "off". */
extern const char *const rule_kind_words[RULE_OFF];

struct rule {
    int line; /* 0 for a default rule. */
    enum scope scope;
    char *pattern; /* A shell pattern. NULL for the run. */
    enum measure measure;
    enum rule_kind kind;
    double limit;
    struct tolerance tolerance;
};

struct rules {
    bool without_defaults;
    VEC(struct rule) list; /* In the order of the file. */
};

/* These fill a zeroed `rules`. Clear it afterwards, whether or not they fail. */
struct error *rules_parse(const char *text, size_t size, struct rules *rules);
struct error *rules_read(const char *path, struct rules *rules);
void rules_clear(struct rules *rules);
