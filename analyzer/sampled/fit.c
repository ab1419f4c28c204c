#include "analyzer/sampled/fit.h"

#include "analyzer/sampled/symmetric.h"

/* Keeps the matrix invertible where classes cannot be told apart. Their errors become huge. */
static const double RIDGE = 1e-7;

struct fit {
    const struct batch *batch;
    size_t size;
    double *matrix;                   /* The normal matrix, and then its inverse. */
    double (*solution)[AMOUNT_COUNT]; /* By column. */
};

static size_t column_of(const struct fit *fit, const struct weight *weight) {
    return (size_t)fit->batch->columns[weight->class_index] + (size_t)weight->unknown;
}

static const struct weight *weights_of(const struct fit *fit, const struct equation *row) {
    return row->weight_count ? &fit->batch->equations->weights.items[row->first_weight] : NULL;
}

/* A knot may lie as far from the straight line as the work between it and the nearer end, and a
 * stretch or a setting may be as large as a whole launch. */
static void add_beliefs(struct fit *fit, int32_t class_index) {
    const struct unknowns *unknowns = &fit->batch->equations->classes[class_index];
    double mean_ns = class_mean_ns(batch_class(fit->batch, class_index));
    for (int i = 0, first = setting_unknown(unknowns, 0); i < unknowns->count; i++) {
        int knot =
            i < first ? i % stretch_unknown(unknowns) : (i - first) % unknowns->setting_width;
        double reach = knot ? fminf(unknowns->knots[knot], 1 - unknowns->knots[knot]) : 1;
        fit->matrix[column_of(fit, &(struct weight){class_index, i}) * (fit->size + 1)] +=
            RIDGE + (i ? pow(JITTER_NS / (reach * mean_ns), 2) : 0);
    }
}

static void add_row(struct fit *fit, const struct equation *row, double (*sums)[AMOUNT_COUNT]) {
    const struct weight *weights = weights_of(fit, row);
    for (size_t i = 0; i < row->weight_count; i++) {
        size_t column = column_of(fit, &weights[i]);
        double value = weights[i].value;
        for (size_t j = 0; j < row->weight_count; j++)
            fit->matrix[column * fit->size + column_of(fit, &weights[j])] +=
                value * weights[j].value;
        for (int channel = 0; channel < AMOUNT_COUNT; channel++)
            sums[column][channel] += value * row->sample->amounts[channel];
    }
}

struct fit *fit_create(const struct batch *batch) {
    size_t size = batch->column_count, cells = size * size;
    CLEANUP(fit_destroy_at) struct fit *fit = NEW(struct fit, 1);
    *fit = (struct fit){batch, size, NEW(double, cells), NEW(__typeof__(*fit->solution), size)};
    AUTO_FREE double(*sums)[AMOUNT_COUNT] = NEW(__typeof__(*sums), size);
    VEC_FOREACH (row, &batch->rows)
        add_row(fit, *row, sums);
    VEC_FOREACH (class, &batch->classes)
        add_beliefs(fit, *class);
    if (!symmetric_invert(fit->matrix, size))
        return NULL;
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < size; j++)
            for (int channel = 0; channel < AMOUNT_COUNT; channel++)
                fit->solution[i][channel] += fit->matrix[i * size + j] * sums[j][channel];
    return TAKE(fit);
}

void fit_destroy(struct fit *fit) {
    if (!fit)
        return;
    free(fit->matrix);
    free(fit->solution);
    free(fit);
}

static struct fitted evaluate(const struct fit *fit, const struct weight *weights, size_t count) {
    struct fitted fitted = {0};
    for (size_t i = 0; i < count; i++) {
        size_t column = column_of(fit, &weights[i]);
        double value = weights[i].value;
        for (int channel = 0; channel < AMOUNT_COUNT; channel++)
            fitted.amounts[channel] += value * fit->solution[column][channel];
        for (size_t j = 0; j < count; j++)
            fitted.variance += value *
                               fit->matrix[column * fit->size + column_of(fit, &weights[j])] *
                               weights[j].value;
    }
    return fitted;
}

struct fitted fit_sample(const struct fit *fit, const struct equation *row) {
    return evaluate(fit, weights_of(fit, row), row->weight_count);
}

struct fitted fit_class(const struct fit *fit, int32_t class_index) {
    const struct work_class *class = batch_class(fit->batch, class_index);
    const struct unknowns *unknowns = &fit->batch->equations->classes[class_index];
    struct weight weights[1 + MAX_SETTINGS] = {{class_index, 0, 1}};
    for (int i = 0; i < class->setting_count; i++)
        weights[1 + i] =
            (struct weight){class_index, setting_unknown(unknowns, i), class->setting_shares[i]};
    return evaluate(fit, weights, 1 + (size_t) class->setting_count);
}
