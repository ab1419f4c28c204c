/* The least-squares solution of one batch, for all amounts at once. */
#pragma once

#include "analyzer/sampled/batch.h"

/* A sample is expected to be off by about this long of the work at its ends. */
#define JITTER_NS 1500.0

struct fit;

/* NULL if the equations are beyond solving. The batch outlives it. */
struct fit *fit_create(const struct batch *batch);
void fit_destroy(struct fit *fit);
DEFINE_CLEANUP(struct fit *, fit_destroy)

struct fitted {
    double amounts[AMOUNT_COUNT];
    double variance; /* For samples whose own is 1. */
};

struct fitted fit_sample(const struct fit *fit, const struct equation *row);
/* One launch, averaged over the class's settings. */
struct fitted fit_class(const struct fit *fit, int32_t class_index);
