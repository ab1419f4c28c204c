#include "analyzer/sampled/equations.h"

/* Knots lie this far from each end, where rates change most, and in the middle. */
static const double KNOT_DISTANCES_NS[MAX_KNOTS / 2] = {3e3,   12e3,  35e3,  80e3,   150e3, 240e3,
                                                        360e3, 520e3, 750e3, 1100e3, 2000e3};
static const double MIDDLE_KNOT_FROM_NS = 4000, NEAR_MIDDLE = 0.43;

/* In shorter kernels, knots for each setting would add more noise than they explain. */
static const double SETTING_KNOTS_FROM_NS = 35000;

static void place_knots(struct unknowns *unknowns, double duration_ns) {
    int near_end = 0;
    while (near_end < MAX_KNOTS / 2 && KNOT_DISTANCES_NS[near_end] < NEAR_MIDDLE * duration_ns)
        near_end++;
    unknowns->knot_count = 2 * near_end + (duration_ns > MIDDLE_KNOT_FROM_NS);
    float *knots = unknowns->knots, *last = knots + unknowns->knot_count + 1;
    knots[near_end + 1] = 0.5F;
    *last = 1;
    for (int i = 1; i <= near_end; i++) {
        knots[i] = (float)(KNOT_DISTANCES_NS[i - 1] / duration_ns);
        last[-i] = 1 - knots[i];
    }
}

static void count_unknowns(struct unknowns *unknowns, const struct work_class *class) {
    place_knots(unknowns, class_mean_ns(class));
    unknowns->setting_width =
        class_mean_ns(class) < SETTING_KNOTS_FROM_NS ? 1 : 1 + unknowns->knot_count;
    unknowns->count = setting_unknown(unknowns, class->setting_count);
}

/* Adds `sign` times the running total's weights at a time. */
static void add_running_total(float weights[1 + MAX_KNOTS], const struct unknowns *unknowns,
                              const struct work *work, int64_t time_ns, float sign) {
    if (time_ns <= work->start_ns)
        return;
    float at = (float)(time_ns - work->start_ns) / (float)(work->end_ns - work->start_ns);
    weights[0] += sign * fminf(at, 1);
    const float *knots = unknowns->knots;
    for (int i = 1; at < 1 && i <= unknowns->knot_count; i++) {
        float rise = (at - knots[i - 1]) / (knots[i] - knots[i - 1]);
        float fall = (knots[i + 1] - at) / (knots[i + 1] - knots[i]);
        weights[i] += sign * fmaxf(0, fminf(rise, fall));
    }
}

/* A work that may still meet a sample. */
struct open_work {
    const struct work *work;
    bool counted;
};

struct builder {
    struct equations *equations;
    size_t *latest_terms; /* For each class, the index of its latest term, plus 1. */
    VEC(struct open_work) open;
    size_t next_work;
    double idle_ns;
};

static void add_weights(struct equations *equations, struct equation *row, struct weight first,
                        const float *values, int count) {
    for (int i = 0; i < count; i++) {
        if (values[i] == 0)
            continue;
        struct weight weight = {first.class_index, first.unknown + i, values[i]};
        size_t at = row->first_weight;
        while (at < equations->weights.count &&
               (equations->weights.items[at].class_index != weight.class_index ||
                equations->weights.items[at].unknown != weight.unknown))
            at++;
        if (at < equations->weights.count)
            equations->weights.items[at].value += weight.value;
        else
            *VEC_ADD(&equations->weights) = weight;
    }
    row->weight_count = equations->weights.count - row->first_weight;
}

static void add_work(struct builder *builder, struct equation *row, struct open_work *open) {
    struct equations *equations = builder->equations;
    const struct work *work = open->work;
    struct unknowns *unknowns = &equations->classes[work->class_index];
    size_t *latest = &builder->latest_terms[work->class_index];
    if (*latest <= row->first_term) {
        VEC_ADD(&equations->terms)->class_index = work->class_index;
        *VEC_ADD(&unknowns->equations) = (uint32_t)equations->rows.count;
        *latest = equations->terms.count;
        row->term_count++;
    }
    float weights[1 + MAX_KNOTS] = {0};
    add_running_total(weights, unknowns, work, row->sample->end_ns, 1);
    add_running_total(weights, unknowns, work, row->sample->start_ns, -1);
    equations->terms.items[*latest - 1].launches += weights[0];
    add_weights(equations, row, (struct weight){work->class_index}, weights,
                1 + unknowns->knot_count);
    double mean_ns = class_mean_ns(&equations->evidence->classes.items[work->class_index]);
    float stretch = weights[0] * (float)((double)(work->end_ns - work->start_ns) / mean_ns - 1);
    add_weights(equations, row, (struct weight){work->class_index, stretch_unknown(unknowns)},
                &stretch, 1);
    if (work->setting >= 0)
        add_weights(equations, row,
                    (struct weight){work->class_index, setting_unknown(unknowns, work->setting)},
                    weights, unknowns->setting_width);
    double done =
        (double)(row->sample->end_ns - work->start_ns) / (double)(work->end_ns - work->start_ns);
    row->phase = (struct phase){work->class_index, (int16_t)work->setting,
                                (int16_t)(fmax(0, fmin(1, done)) * (PHASE_PARTS - 1))};
    unknowns->launches += weights[0];
    unknowns->touched_launches += !open->counted;
    open->counted = true;
}

static void add_sample(struct builder *builder, const struct sample *sample) {
    struct equations *equations = builder->equations;
    const struct evidence *evidence = equations->evidence;
    const struct work *works = evidence->works.items;
    while (builder->next_work < evidence->works.count &&
           works[builder->next_work].start_ns - TIMING_SLACK_NS < sample->end_ns)
        VEC_ADD(&builder->open)->work = &works[builder->next_work++];

    struct equation row = {sample, equations->terms.count, 0, equations->weights.count};
    size_t kept = 0;
    VEC_FOREACH (open, &builder->open)
        if (open->work->end_ns + TIMING_SLACK_NS > sample->start_ns) {
            add_work(builder, &row, open);
            builder->open.items[kept++] = *open;
        }
    builder->open.count = kept;

    /* Making and destroying a context is work of the driver's that no record shows. */
    bool is_between_works = builder->next_work && builder->next_work < evidence->works.count;
    if (row.term_count)
        *VEC_ADD(&equations->rows) = row;
    else if (is_between_works)
        builder->idle_ns += (double)(sample->end_ns - sample->start_ns);
    for (int channel = 0; channel < AMOUNT_COUNT; channel++)
        if (!isfinite(sample->amounts[channel]))
            equations->channels &= ~(1U << channel);
        else if (!row.term_count && is_between_works)
            equations->background[channel] += sample->amounts[channel];
}

struct equations *equations_create(const struct evidence *evidence, int metric_set) {
    struct equations *equations = NEW(struct equations, 1);
    equations->evidence = evidence;
    equations->channels = (1U << AMOUNT_COUNT) - 1;
    equations->classes = NEW(struct unknowns, evidence->classes.count);
    for (size_t i = 0; i < evidence->classes.count; i++)
        count_unknowns(&equations->classes[i], &evidence->classes.items[i]);

    AUTO_FREE size_t *latest_terms = NEW(size_t, evidence->classes.count);
    struct builder builder = {equations, latest_terms};
    VEC_FOREACH (sample, &evidence->samples)
        if (sample->metric_set == metric_set)
            add_sample(&builder, sample);
    VEC_FREE(&builder.open);
    for (int channel = 0; channel < AMOUNT_COUNT; channel++)
        equations->background[channel] /= fmax(1, builder.idle_ns);
    return equations;
}

void equations_destroy(struct equations *equations) {
    if (!equations)
        return;
    for (size_t i = 0; i < equations->evidence->classes.count; i++)
        VEC_FREE(&equations->classes[i].equations);
    free(equations->classes);
    VEC_FREE(&equations->rows);
    VEC_FREE(&equations->terms);
    VEC_FREE(&equations->weights);
    free(equations);
}
