/* Solves the equations for the amounts of each class, and works out how wrong they can be.
 *
 * The error has two parts. Noise is judged from the misfit of the samples that the class is in, and
 * shrinks with their number. Leakage does not shrink: where two launches touch, the fit cannot
 * place the border between them exactly, and the slip echoes in the other classes of the sample. */
#include "analyzer/sampled/batch.h"
#include "analyzer/sampled/estimate.h"
#include "analyzer/sampled/symmetric.h"

/* Standard errors in the stated interval. Samples are neither normal nor independent. */
static const double NOISE_WIDTH = 4;
/* How much of a launch's time may be put down to a launch that it touches. */
static const double LEAK_NS = 300;
/* A sample is expected to be off by about this long of the work at its ends. */
static const double JITTER_NS = 1500;
/* Until the samples show otherwise, the running total is taken to stray from the line between two
 * knots by this share of the work between them. That belief counts as so many samples. */
static const double UNEVENNESS = 0.15, BELIEF_SAMPLES = 2;
/* Keeps the matrix invertible where classes cannot be told apart. Their errors become huge. */
static const double RIDGE = 1e-7;

struct cell {
    size_t column;
    double weight;
};

struct fit {
    const struct batch *batch;
    size_t size;
    double *inverse;                  /* Of the normal matrix. */
    double (*solution)[AMOUNT_COUNT]; /* By column. */
    VEC(struct cell) cells;           /* Of one row. */
};

/* What the fit gives for a class, and sums over the samples that it is in. */
struct outcome {
    double means[AMOUNT_COUNT], mean_variance; /* Of the class itself. */
    double samples, freedom;
    double squares[AMOUNT_COUNT];
    double rate_squares[AMOUNT_COUNT]; /* Of the amounts for each nanosecond of work. */
    double leaks[AMOUNT_COUNT];
};

static const struct work_class *class_of(const struct batch *batch, int32_t class_index) {
    return &batch->equations->evidence->classes.items[class_index];
}

static size_t setting_column(const struct batch *batch, int32_t class_index, int setting) {
    return (size_t)batch->columns[class_index] + 1 +
           (size_t)(batch->equations->classes[class_index].knot_count + setting);
}

static void spread_row(struct fit *fit, const struct equation *row) {
    fit->cells.count = 0;
    TERM_FOREACH (term, fit->batch->equations, row)
        for (size_t i = 0; i <= MAX_KNOTS; i++)
            if (term->weights[i] != 0)
                *VEC_ADD(&fit->cells) = (struct cell){
                    (size_t)fit->batch->columns[term->class_index] + i, term->weights[i]};
    for (size_t i = 0; i < row->setting_term_count; i++) {
        const struct setting_term *term =
            &fit->batch->equations->setting_terms.items[row->first_setting_term + i];
        size_t column = setting_column(fit->batch, term->class_index, term->setting);
        struct cell *cell = fit->cells.items + fit->cells.count;
        while (cell > fit->cells.items && cell[-1].column != column)
            cell--;
        if (cell > fit->cells.items)
            cell[-1].weight += term->launches;
        else
            *VEC_ADD(&fit->cells) = (struct cell){column, term->launches};
    }
}

/* The weights that give a class's mean over its settings. */
static void spread_mean(struct fit *fit, int32_t class_index) {
    const struct work_class *class = class_of(fit->batch, class_index);
    fit->cells.count = 0;
    *VEC_ADD(&fit->cells) = (struct cell){(size_t)fit->batch->columns[class_index], 1};
    for (int i = 0; i < class->setting_count; i++)
        *VEC_ADD(&fit->cells) =
            (struct cell){setting_column(fit->batch, class_index, i), class->setting_shares[i]};
}

/* Evaluates the cells. Returns their variance, for samples whose own is 1. */
static double evaluate(const struct fit *fit, double amounts[AMOUNT_COUNT]) {
    double variance = 0;
    memset(amounts, 0, AMOUNT_COUNT * sizeof *amounts);
    VEC_FOREACH (a, &fit->cells) {
        for (int channel = 0; channel < AMOUNT_COUNT; channel++)
            amounts[channel] += a->weight * fit->solution[a->column][channel];
        VEC_FOREACH (b, &fit->cells)
            variance += a->weight * fit->inverse[a->column * fit->size + b->column] * b->weight;
    }
    return variance;
}

/* A knot may lie as far from the straight line as the work between it and the nearer end, and a
 * setting as far from the rest as a whole launch. */
static void add_beliefs(struct fit *fit) {
    VEC_FOREACH (class, &fit->batch->classes) {
        const struct unknowns *unknowns = &fit->batch->equations->classes[*class];
        double *diagonal = fit->inverse + (size_t)fit->batch->columns[*class] * (fit->size + 1);
        diagonal[0] += RIDGE;
        for (int i = 1; i <= unknowns->knot_count; i++) {
            double reach_ns = fminf(unknowns->knots[i], 1 - unknowns->knots[i]) *
                              class_mean_ns(class_of(fit->batch, *class));
            diagonal[(size_t)i * (fit->size + 1)] += pow(JITTER_NS / reach_ns, 2) + RIDGE;
        }
        const struct work_class *work = class_of(fit->batch, *class);
        for (int i = 0; i < work->setting_count; i++)
            fit->inverse[setting_column(fit->batch, *class, i) * (fit->size + 1)] +=
                pow(JITTER_NS / class_mean_ns(work), 2) + RIDGE;
    }
}

static bool solve_normal_equations(struct fit *fit) {
    AUTO_FREE double(*sums)[AMOUNT_COUNT] = NEW(__typeof__(*sums), fit->size);
    VEC_FOREACH (row, &fit->batch->rows) {
        spread_row(fit, *row);
        VEC_FOREACH (a, &fit->cells) {
            VEC_FOREACH (b, &fit->cells)
                fit->inverse[a->column * fit->size + b->column] += a->weight * b->weight;
            for (int channel = 0; channel < AMOUNT_COUNT; channel++)
                sums[a->column][channel] += a->weight * (*row)->sample->amounts[channel];
        }
    }
    add_beliefs(fit);
    if (!symmetric_invert(fit->inverse, fit->size))
        return false;
    for (size_t i = 0; i < fit->size; i++)
        for (size_t j = 0; j < fit->size; j++)
            for (int channel = 0; channel < AMOUNT_COUNT; channel++)
                fit->solution[i][channel] += fit->inverse[i * fit->size + j] * sums[j][channel];
    return true;
}

static void add_misfit(struct fit *fit, const struct equation *row, struct outcome *outcomes) {
    spread_row(fit, row);
    double fitted[AMOUNT_COUNT], leverage = evaluate(fit, fitted), busy_ns = JITTER_NS;
    TERM_FOREACH (term, fit->batch->equations, row)
        busy_ns += term->weights[0] * class_mean_ns(class_of(fit->batch, term->class_index));
    TERM_FOREACH (term, fit->batch->equations, row) {
        struct outcome *outcome = &outcomes[fit->batch->columns[term->class_index]];
        outcome->samples++;
        outcome->freedom += fmax(0, 1 - leverage);
        for (int channel = 0; channel < AMOUNT_COUNT; channel++) {
            double rate = row->sample->amounts[channel] / busy_ns;
            double residual = row->sample->amounts[channel] - fitted[channel];
            outcome->squares[channel] += residual * residual;
            outcome->rate_squares[channel] += rate * rate;
        }
    }
}

static double rate_of(const struct fit *fit, const struct outcome *outcomes, int32_t class_index,
                      int channel) {
    return fmax(0, outcomes[fit->batch->columns[class_index]].means[channel]) /
           class_mean_ns(class_of(fit->batch, class_index));
}

static void add_leaks(const struct fit *fit, struct outcome *outcomes) {
    const struct evidence *evidence = fit->batch->equations->evidence;
    const int32_t *columns = fit->batch->columns;
    VEC_FOREACH (border, &evidence->borders) {
        if (columns[border->first] < 0 || columns[border->second] < 0)
            continue;
        for (int channel = 0; channel < AMOUNT_COUNT; channel++) {
            double leak = border->count * LEAK_NS *
                          fmax(rate_of(fit, outcomes, border->first, channel),
                               rate_of(fit, outcomes, border->second, channel));
            outcomes[columns[border->first]].leaks[channel] += leak;
            outcomes[columns[border->second]].leaks[channel] += leak;
        }
    }
}

static void offer_class(const struct fit *fit, int32_t class_index, const struct outcome *outcome,
                        struct class_estimates *all) {
    const struct equations *equations = fit->batch->equations;
    const struct work_class *class = class_of(fit->batch, class_index);
    const struct sample *sample = fit->batch->rows.items[0]->sample;
    double sample_ns = (double)(sample->end_ns - sample->start_ns);
    double stray_ns = JITTER_NS + UNEVENNESS * fmin(class_mean_ns(class), sample_ns);
    for (int channel = 0; channel < AMOUNT_COUNT; channel++) {
        if (!(equations->channels >> channel & 1))
            continue;
        double rate_square = outcome->rate_squares[channel] / outcome->samples;
        double believed = rate_square * stray_ns * stray_ns;
        double variance = (outcome->squares[channel] + BELIEF_SAMPLES * believed) /
                          (outcome->freedom + BELIEF_SAMPLES);
        double error = NOISE_WIDTH * sqrt(variance * outcome->mean_variance) +
                       outcome->leaks[channel] / class->count +
                       equations->background[channel] * sample_ns + LEAK_NS * sqrt(rate_square);
        estimates_offer(all, equations, (size_t)class_index, channel,
                        (struct estimate){outcome->means[channel], error});
    }
}

static void solve(const struct batch *batch, void *all) {
    size_t size = batch->column_count;
    AUTO_FREE double *inverse = NEW(double, size *size);
    AUTO_FREE double(*solution)[AMOUNT_COUNT] = NEW(__typeof__(*solution), size);
    AUTO_FREE struct outcome *outcomes = NEW(struct outcome, size);
    struct fit fit = {batch, size, inverse, solution};
    if (solve_normal_equations(&fit)) {
        VEC_FOREACH (row, &batch->rows)
            add_misfit(&fit, *row, outcomes);
        VEC_FOREACH (class, &batch->classes) {
            struct outcome *outcome = &outcomes[batch->columns[*class]];
            spread_mean(&fit, *class);
            outcome->mean_variance = evaluate(&fit, outcome->means);
        }
        add_leaks(&fit, outcomes);
        VEC_FOREACH (class, &batch->classes) {
            const struct outcome *outcome = &outcomes[batch->columns[*class]];
            const struct unknowns *unknowns = &batch->equations->classes[*class];
            if (unknowns->launches > 0 && 2 * outcome->samples > (double)unknowns->equations.count)
                offer_class(&fit, *class, outcome, all);
        }
    }
    VEC_FREE(&fit.cells);
}

void estimate_by_least_squares(const struct equations *equations, struct class_estimates *all) {
    batches_solve(equations, solve, all);
}
