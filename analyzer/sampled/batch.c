#include "analyzer/sampled/batch.h"

#include "analyzer/units.h"

enum { MAX_COLUMNS = 1000 };
/* In steps of arithmetic: a few seconds. */
static const double WORK_LIMIT = 2e10;

static size_t unknown_count(const struct batch *batch, int32_t class_index) {
    return (size_t)batch->equations->classes[class_index].count;
}

static size_t missing_columns(const struct batch *batch, const struct equation *row) {
    size_t count = 0;
    TERM_FOREACH (term, batch->equations, row)
        if (batch->columns[term->class_index] < 0)
            count += unknown_count(batch, term->class_index);
    return count;
}

static void add_class(struct batch *batch, int32_t class_index) {
    if (batch->columns[class_index] >= 0)
        return;
    *VEC_ADD(&batch->classes) = class_index;
    batch->columns[class_index] = (int32_t)batch->column_count;
    batch->column_count += unknown_count(batch, class_index);
}

/* Spreads out from the seed, breadth first. `taken` marks the rows of this batch with `mark`. */
static double grow(struct batch *batch, int32_t seed, int32_t *taken, int32_t mark) {
    const struct equations *equations = batch->equations;
    double work = 0;
    add_class(batch, seed);
    for (size_t i = 0; i < batch->classes.count; i++)
        VEC_FOREACH (index, &equations->classes[batch->classes.items[i]].equations) {
            const struct equation *row = &equations->rows.items[*index];
            if (taken[*index] == mark)
                continue;
            taken[*index] = mark;
            work += (double)row->term_count;
            if (batch->column_count + missing_columns(batch, row) > MAX_COLUMNS)
                continue;
            TERM_FOREACH (term, equations, row)
                add_class(batch, term->class_index);
            *VEC_ADD(&batch->rows) = row;
        }
    return work + pow((double)batch->column_count, 3);
}

static void mark_solved(const struct batch *batch, bool *solved) {
    AUTO_FREE size_t *rows = NEW(size_t, batch->column_count);
    VEC_FOREACH (row, &batch->rows)
        TERM_FOREACH (term, batch->equations, *row)
            rows[batch->columns[term->class_index]]++;
    VEC_FOREACH (class, &batch->classes)
        solved[*class] |=
            2 * rows[batch->columns[*class]] > batch->equations->classes[*class].equations.count;
}

static int by_time(const void *left, const void *right, void *classes) {
    int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    const struct work_class *all = classes;
    return ORDER(all[b].total_ns, all[a].total_ns) ?: ORDER(a, b);
}

void batches_solve(const struct equations *equations,
                   void (*solve)(const struct batch *batch, void *context), void *context) {
    size_t count = equations->evidence->classes.count;
    AUTO_FREE int32_t *order = NEW(int32_t, count), *columns = NEW(int32_t, count);
    AUTO_FREE int32_t *taken = NEW(int32_t, equations->rows.count);
    AUTO_FREE bool *solved = NEW(bool, count);
    for (size_t i = 0; i < count; i++) {
        order[i] = (int32_t)i;
        columns[i] = -1;
    }
    qsort_r(order, count, sizeof *order, by_time, equations->evidence->classes.items);

    double work = 0;
    for (size_t i = 0; i < count && work < WORK_LIMIT; i++) {
        if (solved[order[i]] || !equations->classes[order[i]].equations.count)
            continue;
        struct batch batch = {equations, .columns = columns};
        work += grow(&batch, order[i], taken, (int32_t)i + 1);
        solve(&batch, context);
        mark_solved(&batch, solved);
        VEC_FOREACH (class, &batch.classes)
            columns[*class] = -1;
        VEC_FREE(&batch.classes);
        VEC_FREE(&batch.rows);
    }
}
