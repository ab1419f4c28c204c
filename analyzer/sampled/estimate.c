#include "analyzer/sampled/estimate.h"

/* No counter is trusted further than this: some count in steps, and times are rounded. */
static const double COUNTER_ERROR = 0.01;

void estimates_offer(struct class_estimates *all, const struct equations *equations,
                     size_t class_index, int channel, struct estimate estimate) {
    const struct unknowns *unknowns = &equations->classes[class_index];
    const struct work_class *class = &equations->evidence->classes.items[class_index];
    /* A launch that the samples cover in part may have done anything in the rest. */
    double doubt = COUNTER_ERROR + fmax(0, unknowns->touched_launches / unknowns->launches - 1);
    /* Amounts of kernels that run together add up, but for the time in which an SM is active. */
    if (channel == CHANNEL_SM_ACTIVE)
        doubt += class->shared_ns / class->total_ns;
    /* An estimate below zero shows how wrong it can be. */
    estimate.error = fmax(estimate.error, -estimate.value) + doubt * fabs(estimate.value);
    estimate.value = fmax(0, estimate.value);
    struct estimate *best = &all[class_index].amounts[channel];
    if (estimate.error < best->error)
        *best = estimate;
}

/* A class did no more than all of the samples that it met, and no less than those that it had to
 * itself. Between the two, a shared sample is split by time. */
static void estimate_by_bounds(const struct equations *equations, size_t class_index,
                               struct class_estimates *all) {
    const struct unknowns *unknowns = &equations->classes[class_index];
    const struct work_class *classes = equations->evidence->classes.items;
    double least[AMOUNT_COUNT] = {0}, likely[AMOUNT_COUNT] = {0}, most[AMOUNT_COUNT] = {0};
    VEC_FOREACH (index, &unknowns->equations) {
        const struct equation *row = &equations->rows.items[*index];
        double own_ns = 0, busy_ns = 0;
        TERM_FOREACH (term, equations, row) {
            double ns = term->launches * class_mean_ns(&classes[term->class_index]);
            busy_ns += ns;
            own_ns += (size_t)term->class_index == class_index ? ns : 0;
        }
        double sample_ns = (double)(row->sample->end_ns - row->sample->start_ns);
        for (int channel = 0; channel < AMOUNT_COUNT; channel++) {
            double amount = row->sample->amounts[channel];
            double own = fmax(0, amount - equations->background[channel] * sample_ns);
            least[channel] += row->term_count == 1 ? own : 0;
            likely[channel] += row->term_count == 1 ? own : own * own_ns / fmax(1, busy_ns);
            most[channel] += amount;
            if (equations->channels >> channel & 1) {
                all[class_index].rate_sums[channel] += own_ns * amount / sample_ns;
                all[class_index].weights[channel] += own_ns;
            }
        }
    }
    for (int channel = 0; channel < AMOUNT_COUNT; channel++) {
        double error = fmax(most[channel] - likely[channel], likely[channel] - least[channel]);
        if (equations->channels >> channel & 1)
            estimates_offer(all, equations, class_index, channel,
                            (struct estimate){likely[channel] / unknowns->launches,
                                              error / unknowns->launches});
    }
}

struct class_estimates *estimates_create(const struct evidence *evidence, int set_limit) {
    struct class_estimates *all = NEW(struct class_estimates, evidence->classes.count);
    for (size_t i = 0; i < evidence->classes.count; i++)
        for (int channel = 0; channel < AMOUNT_COUNT; channel++)
            all[i].amounts[channel] = (struct estimate){NAN, INFINITY};
    for (int set = 0; set < set_limit; set++) {
        CLEANUP(equations_destroy_at) struct equations *equations = equations_create(evidence, set);
        if (!equations->rows.count)
            continue;
        for (size_t i = 0; i < evidence->classes.count; i++)
            if (equations->classes[i].launches > 0)
                estimate_by_bounds(equations, i, all);
        estimate_by_least_squares(equations, all);
    }
    return all;
}
