/* Cuts the equations into systems that are small enough to solve densely.
 *
 * A sample links only classes that run close together, so a class loses little if it is solved
 * with its neighbours alone, from the samples that hold no others. */
#pragma once

#include "analyzer/sampled/equations.h"

struct batch {
    const struct equations *equations;
    VEC(int32_t) classes;
    int32_t *columns; /* For each class of the evidence, its first unknown's column, or -1. */
    size_t column_count;
    VEC(const struct equation *) rows;
};

static inline const struct work_class *batch_class(const struct batch *batch, int32_t class_index) {
    return &batch->equations->evidence->classes.items[class_index];
}

/* Calls `solve` with one batch after another, those of the classes with most time first, until
 * every class has been in one with most of its samples, or a fixed amount of work is spent. */
void batches_solve(const struct equations *equations,
                   void (*solve)(const struct batch *batch, void *context), void *context);
