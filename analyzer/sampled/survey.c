#include "analyzer/sampled/evidence.h"
#include "analyzer/units.h"

/* A setting gets an unknown if it is neither rare nor nearly the only one. */
enum { MIN_SETTING_WORKS = 8 };
static const double MAX_SETTING_SHARE = 0.95;

static int compare_works(const void *left, const void *right) {
    const struct work *a = left, *b = right;
    return ORDER(a->start_ns, b->start_ns) ?: ORDER(a->class_index, b->class_index);
}

static int compare_borders(const void *left, const void *right) {
    const struct border *a = left, *b = right;
    return ORDER(a->first, b->first) ?: ORDER(a->second, b->second);
}

static void find_borders(struct evidence *evidence) {
    const struct work *works = evidence->works.items;
    evidence->borders.count = 0;
    for (size_t i = 1; i < evidence->works.count; i++)
        if (works[i].start_ns - works[i - 1].end_ns < TIMING_SLACK_NS &&
            works[i].class_index != works[i - 1].class_index)
            *VEC_ADD(&evidence->borders) =
                (struct border){works[i - 1].class_index, works[i].class_index, 1};
    VEC_SORT(&evidence->borders, compare_borders);
    size_t kept = 0;
    VEC_FOREACH (border, &evidence->borders)
        if (kept && compare_borders(border, &evidence->borders.items[kept - 1]) == 0)
            evidence->borders.items[kept - 1].count++;
        else
            evidence->borders.items[kept++] = *border;
    evidence->borders.count = kept;
}

static void total_classes(struct evidence *evidence) {
    VEC_FOREACH (class, &evidence->classes)
        *class = (struct work_class){class->shape_id, class->uses_sms};
    const struct work *latest = NULL; /* Of the kernels so far, the one that ends last. */
    VEC_FOREACH (work, &evidence->works) {
        struct work_class *class = &evidence->classes.items[work->class_index];
        class->count++;
        class->total_ns += (double)(work->end_ns - work->start_ns);
        if (!class->uses_sms)
            continue;
        if (latest && latest->end_ns > work->start_ns) {
            double shared_ns = fmin(latest->end_ns, work->end_ns) - (double)work->start_ns;
            class->shared_ns += shared_ns;
            evidence->classes.items[latest->class_index].shared_ns += shared_ns;
        }
        if (!latest || work->end_ns > latest->end_ns)
            latest = work;
    }
}

/* The classes of a work, of the two before it and of the one after. */
struct surroundings {
    int32_t classes[4];
    size_t work;
};

/* Neighbouring entries with the same classes. */
struct setting {
    const struct surroundings *first;
    size_t count;
};

static int compare_surroundings(const void *left, const void *right) {
    const struct surroundings *a = left, *b = right;
    return memcmp(a->classes, b->classes, sizeof a->classes);
}

static int commonest_first(const void *left, const void *right) {
    const struct setting *a = left, *b = right;
    return ORDER(b->count, a->count) ?: ORDER(a->first, b->first);
}

static void adopt_setting(struct evidence *evidence, const struct setting *setting) {
    struct work_class *class = &evidence->classes.items[setting->first->classes[0]];
    double share = (double)setting->count / class->count;
    if (setting->count < MIN_SETTING_WORKS || share > MAX_SETTING_SHARE ||
        class->setting_count == MAX_SETTINGS)
        return;
    for (size_t i = 0; i < setting->count; i++)
        evidence->works.items[setting->first[i].work].setting = class->setting_count;
    class->setting_shares[class->setting_count++] = (float)share;
}

static void find_settings(struct evidence *evidence) {
    struct work *works = evidence->works.items;
    size_t count = 0;
    AUTO_FREE struct surroundings *all = NEW(struct surroundings, evidence->works.count);
    for (size_t i = 0; i < evidence->works.count; i++) {
        works[i].setting = -1;
        if (i >= 2 && i + 1 < evidence->works.count)
            all[count++] =
                (struct surroundings){{works[i].class_index, works[i - 1].class_index,
                                       works[i - 2].class_index, works[i + 1].class_index},
                                      i};
    }
    qsort(all, count, sizeof *all, compare_surroundings);
    VEC(struct setting) settings = {0};
    for (size_t i = 0; i < count; i++) {
        if (!i || compare_surroundings(&all[i], &all[i - 1]) != 0)
            VEC_ADD(&settings)->first = &all[i];
        settings.items[settings.count - 1].count++;
    }
    VEC_SORT(&settings, commonest_first);
    VEC_FOREACH (setting, &settings)
        adopt_setting(evidence, setting);
    VEC_FREE(&settings);
}

void evidence_survey(struct evidence *evidence) {
    VEC_SORT(&evidence->works, compare_works);
    find_borders(evidence);
    total_classes(evidence);
    find_settings(evidence);
}
