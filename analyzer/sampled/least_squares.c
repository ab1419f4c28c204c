/* Works out how wrong the fitted amounts of each class can be.
 *
 * The error has two parts. Noise is judged from the misfit of the samples that the class is in, and
 * shrinks with their number, but for the misfit that recurs in each round of a loop. Leakage does
 * not shrink: where two launches touch, the fit cannot place the border between them exactly, and
 * the slip echoes in the other classes of the sample. */
#include "analyzer/sampled/estimate.h"
#include "analyzer/sampled/fit.h"

/* Standard errors in the stated interval. Samples are neither normal nor independent. */
static const double NOISE_WIDTH = 4;
/* How much of a launch's time may be put down to a launch that it touches. */
static const double LEAK_NS = 300;
/* How far all samples may be off in one direction. The fit magnifies that as it does noise, most
 * where a loop keeps step with the samples. */
static const double ECHO_NS = 100;
/* Until the samples show otherwise, the running total is taken to stray from the line between two
 * knots by this share of the work between them. That belief counts as so many samples. */
static const double UNEVENNESS = 0.15, BELIEF_SAMPLES = 2;

/* What the fit gives for a class, and sums over the samples that it is in. */
struct outcome {
    struct fitted mean;
    double samples, freedom;
    double squares[AMOUNT_COUNT];
    double recurring[AMOUNT_COUNT];    /* Products of the misfits of samples in one phase. */
    double rate_squares[AMOUNT_COUNT]; /* Of the amounts for each nanosecond of work. */
    double leaks[AMOUNT_COUNT];
};

struct judge {
    const struct batch *batch;
    const struct fit *fit;
    struct outcome *outcomes;                           /* By the column of a class. */
    double (*phase_misfits)[PHASE_PARTS][AMOUNT_COUNT]; /* Sums, by the column of a setting. */
};

static struct outcome *outcome_of(const struct judge *judge, int32_t class_index) {
    return &judge->outcomes[judge->batch->columns[class_index]];
}

static double *phase_misfit(const struct judge *judge, struct phase phase) {
    const struct unknowns *unknowns = &judge->batch->equations->classes[phase.class_index];
    int column =
        judge->batch->columns[phase.class_index] + setting_unknown(unknowns, phase.setting);
    return judge->phase_misfits[column][phase.part];
}

static void add_phase_misfit(struct judge *judge, const struct equation *row) {
    struct fitted fitted = fit_sample(judge->fit, row);
    double *sums = phase_misfit(judge, row->phase);
    for (int channel = 0; channel < AMOUNT_COUNT; channel++)
        sums[channel] += row->sample->amounts[channel] - fitted.amounts[channel];
}

static void add_misfit(struct judge *judge, const struct equation *row) {
    struct fitted fitted = fit_sample(judge->fit, row);
    const double *phase_sums = phase_misfit(judge, row->phase);
    double busy_ns = JITTER_NS;
    TERM_FOREACH (term, judge->batch->equations, row)
        busy_ns += term->launches * class_mean_ns(batch_class(judge->batch, term->class_index));
    TERM_FOREACH (term, judge->batch->equations, row) {
        struct outcome *outcome = outcome_of(judge, term->class_index);
        outcome->samples++;
        outcome->freedom += fmax(0, 1 - fitted.variance);
        for (int channel = 0; channel < AMOUNT_COUNT; channel++) {
            double rate = row->sample->amounts[channel] / busy_ns;
            double misfit = row->sample->amounts[channel] - fitted.amounts[channel];
            outcome->squares[channel] += misfit * misfit;
            outcome->recurring[channel] += misfit * (phase_sums[channel] - misfit);
            outcome->rate_squares[channel] += rate * rate;
        }
    }
}

static double rate_of(const struct judge *judge, int32_t class_index, int channel) {
    return fmax(0, outcome_of(judge, class_index)->mean.amounts[channel]) /
           class_mean_ns(batch_class(judge->batch, class_index));
}

static void add_leak(struct judge *judge, const struct border *border) {
    if (judge->batch->columns[border->first] < 0 || judge->batch->columns[border->second] < 0)
        return;
    for (int channel = 0; channel < AMOUNT_COUNT; channel++) {
        double leak =
            border->count * LEAK_NS *
            fmax(rate_of(judge, border->first, channel), rate_of(judge, border->second, channel));
        outcome_of(judge, border->first)->leaks[channel] += leak;
        outcome_of(judge, border->second)->leaks[channel] += leak;
    }
}

static void offer_class(const struct judge *judge, int32_t class_index,
                        struct class_estimates *all) {
    const struct equations *equations = judge->batch->equations;
    const struct unknowns *unknowns = &equations->classes[class_index];
    const struct outcome *outcome = outcome_of(judge, class_index);
    /* A class at the rim of the batch is there only for the sake of its neighbours. */
    if (unknowns->launches <= 0 || 2 * outcome->samples <= (double)unknowns->equations.count)
        return;
    const struct work_class *class = batch_class(judge->batch, class_index);
    const struct sample *sample = equations->rows.items[*unknowns->equations.items].sample;
    double sample_ns = (double)(sample->end_ns - sample->start_ns);
    double stray_ns = JITTER_NS + UNEVENNESS * fmin(class_mean_ns(class), sample_ns);
    for (int channel = 0; channel < AMOUNT_COUNT; channel++) {
        if (!(equations->channels >> channel & 1))
            continue;
        double rate = sqrt(outcome->rate_squares[channel] / outcome->samples);
        double variance = (outcome->squares[channel] + fmax(0, outcome->recurring[channel]) +
                           BELIEF_SAMPLES * pow(rate * stray_ns, 2)) /
                          (outcome->freedom + BELIEF_SAMPLES);
        double noise = NOISE_WIDTH * sqrt(variance * outcome->mean.variance);
        double leak = outcome->leaks[channel] / class->count +
                      ECHO_NS * rate * sqrt(outcome->mean.variance * outcome->samples);
        double background = equations->background[channel] * sample_ns;
        estimates_offer(
            all, equations, (size_t)class_index, channel,
            (struct estimate){outcome->mean.amounts[channel], noise + leak + background});
    }
}

static void solve(const struct batch *batch, void *all) {
    CLEANUP(fit_destroy_at) struct fit *fit = fit_create(batch);
    if (!fit)
        return;
    AUTO_FREE struct outcome *outcomes = NEW(struct outcome, batch->column_count);
    AUTO_FREE double(*phase_misfits)[PHASE_PARTS][AMOUNT_COUNT] =
        NEW(__typeof__(*phase_misfits), batch->column_count);
    struct judge judge = {batch, fit, outcomes, phase_misfits};
    VEC_FOREACH (row, &batch->rows)
        add_phase_misfit(&judge, *row);
    VEC_FOREACH (row, &batch->rows)
        add_misfit(&judge, *row);
    VEC_FOREACH (class, &batch->classes)
        outcome_of(&judge, *class)->mean = fit_class(fit, *class);
    VEC_FOREACH (border, &batch->equations->evidence->borders)
        add_leak(&judge, border);
    VEC_FOREACH (class, &batch->classes)
        offer_class(&judge, *class, all);
}

void estimate_by_least_squares(const struct equations *equations, struct class_estimates *all) {
    batches_solve(equations, solve, all);
}
