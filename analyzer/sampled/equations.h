/* The samples of one metric set as linear equations in the amounts of the classes of work.
 *
 * A class has one unknown for its amount in a whole launch. Since a kernel's rate changes as it
 * ramps up and drains, it has one more for each of some knots in time: how far the running total
 * there lies from a straight line. Only a sample that begins or ends inside a launch sees those.
 * One more is its stretch: how the amount grows as a launch takes longer than the mean.
 * Last come its settings, each with how far its amount, and in a long kernel its knots, lie from
 * those of the class. */
#pragma once

#include "analyzer/sampled/evidence.h"

enum { MAX_KNOTS = 23 };

/* A class that is in a sample, or with no launches, that only comes near it. */
struct term {
    int32_t class_index;
    float launches;
};

struct weight {
    int32_t class_index;
    int32_t unknown; /* Of that class. */
    float value;
};

/* Where in a loop a sample ends: in which quarter of which launch, or after it. */
struct phase {
    int32_t class_index;
    int16_t setting, part;
};

enum { PHASE_PARTS = 5 };

struct equation {
    const struct sample *sample;
    size_t first_term, term_count;
    size_t first_weight, weight_count;
    struct phase phase;
};

struct unknowns {
    int count, knot_count;
    int setting_width;          /* How many each setting has. */
    float knots[MAX_KNOTS + 2]; /* Fractions of the duration, from 0 to 1 with both ends. */
    double launches;            /* Within the samples, with parts of launches. */
    double touched_launches;    /* The same, with each part counted whole. */
    VEC(uint32_t) equations;    /* Those in which the class has a term. */
};

static inline int stretch_unknown(const struct unknowns *unknowns) {
    return 1 + unknowns->knot_count;
}

/* The first unknown of a setting, or of the class itself for -1. */
static inline int setting_unknown(const struct unknowns *unknowns, int setting) {
    return setting < 0 ? 0 : stretch_unknown(unknowns) + 1 + setting * unknowns->setting_width;
}

struct equations {
    const struct evidence *evidence;
    channel_mask channels; /* The amounts that every sample has. */
    VEC(struct equation) rows;
    VEC(struct term) terms;
    VEC(struct weight) weights;
    struct unknowns *classes; /* One for each class of the evidence. */
    /* The mean amount for each nanosecond of the samples in which no work is known to have run. */
    double background[AMOUNT_COUNT];
};

struct equations *equations_create(const struct evidence *evidence, int metric_set);
void equations_destroy(struct equations *equations);
DEFINE_CLEANUP(struct equations *, equations_destroy)

#define TERM_FOREACH(item, equations, row)                                         \
    for (const struct term *(item) = (equations)->terms.items + (row)->first_term; \
         (item) < (equations)->terms.items + (row)->first_term + (row)->term_count; (item)++)
