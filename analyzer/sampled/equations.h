/* The samples of one metric set as linear equations in the amounts of the classes of work.
 *
 * A class has one unknown for its amount in a whole launch. Since a kernel's rate changes as it
 * ramps up and drains, it has one more for each of a few knots in time: how far the running total
 * there lies from a straight line. Only a sample that begins or ends inside a launch sees those.
 * Last come its settings: how far a launch in each lies from the first unknown. */
#pragma once

#include "analyzer/sampled/evidence.h"

enum { MAX_KNOTS = 5 };

/* What one class adds to one sample. All weights are 0 if it only comes near the sample. */
struct term {
    int32_t class_index;
    float weights[1 + MAX_KNOTS]; /* The first is how many launches fall in the sample. */
};

/* The launches of one setting in one sample. */
struct setting_term {
    int32_t class_index, setting;
    float launches;
};

struct equation {
    const struct sample *sample;
    size_t first_term, term_count;
    size_t first_setting_term, setting_term_count; /* A setting may come more than once. */
};

struct unknowns {
    int knot_count;
    float knots[MAX_KNOTS + 2]; /* Fractions of the duration, from 0 to 1 with both ends. */
    double launches;            /* Within the samples, with parts of launches. */
    double touched_launches;    /* The same, with each part counted whole. */
    VEC(uint32_t) equations;    /* Those in which the class has a term. */
};

struct equations {
    const struct evidence *evidence;
    channel_mask channels; /* The amounts that every sample has. */
    VEC(struct equation) rows;
    VEC(struct term) terms;
    VEC(struct setting_term) setting_terms;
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
