/* Amounts for each class of work, with errors.
 *
 * Two estimators fill them in, and for each amount the narrower interval stands. Bounds serve work
 * that has samples to itself, even a single launch. Least squares serves work that shares every
 * sample with its neighbours, but in proportions that vary. */
#pragma once

#include "analyzer/sampled/equations.h"

struct estimate {
    double value;
    double error; /* The half-width of an interval that holds the truth. Infinite if unknown. */
};

struct class_estimates {
    struct estimate amounts[AMOUNT_COUNT]; /* In one launch. */
    /* Of the samples that it met, weighted by its time in them. The clocks are read from these. */
    double rate_sums[AMOUNT_COUNT], weights[AMOUNT_COUNT];
};

/* One entry for each class, from the sets below `set_limit`. The caller frees it. */
struct class_estimates *estimates_create(const struct evidence *evidence, int set_limit);

/* For the estimators. Adds what the set leaves unknown to the error, and keeps the estimate if it
 * is the narrowest so far. */
void estimates_offer(struct class_estimates *all, const struct equations *equations,
                     size_t class_index, int channel, struct estimate estimate);

void estimate_by_least_squares(const struct equations *equations, struct class_estimates *all);
