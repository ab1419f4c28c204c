#include "analyzer/compare/profile.h"

#include <sys/param.h>

/* Launches whose durations are this near are taken to have done the same work. */
#define SAME_WORK_RATIO 1.05
/* Below this a launch's time is mostly overhead, and says nothing of its work. */
#define TELLING_NS 10000

struct profile *profile_create(void) {
    struct profile *profile = NEW(struct profile, 1);
    for (int i = 0; i < CEILING_COUNT; i++)
        profile->ceilings[i] = NAN;
    return profile;
}

void profile_shape_clear(struct profile_shape *shape) {
    VEC_FOREACH (measurement, &shape->measurements)
        free(measurement->ordinals);
    VEC_FREE(&shape->measurements);
    free(shape->later_metrics);
    free(shape->skip_reason);
}

void profile_kernel_clear(struct profile_kernel *kernel) {
    VEC_FOREACH (shape, &kernel->shapes)
        profile_shape_clear(shape);
    VEC_FREE(&kernel->shapes);
    free(kernel->short_name);
    free(kernel->name);
    free(kernel->mangled);
    free(kernel->site);
}

static void subjects_clear(subject_list *list) {
    VEC_FOREACH (subject, list)
        free(subject->name);
    VEC_FREE(list);
}

void profile_destroy(struct profile *profile) {
    if (!profile)
        return;
    VEC_FOREACH (kernel, &profile->kernels)
        profile_kernel_clear(kernel);
    VEC_FREE(&profile->kernels);
    subjects_clear(&profile->ranges);
    subjects_clear(&profile->sites);
    free(profile->path);
    free(profile->command);
    free(profile->card);
    free(profile->window);
    free(profile->flaw);
    free(profile);
}

char *profile_windows_differ(const struct profile *a, const struct profile *b) {
    const char *left = a->window ?: "no window", *right = b->window ?: "no window";
    if (!a->runs || !b->runs || strcmp(left, right) == 0)
        return NULL;
    return text_format("%s was recorded with %s but %s with %s, so their totals cannot be compared",
                       a->path, left, b->path, right);
}

bool profile_has_counters(const struct profile *profile, bool sampled) {
    VEC_FOREACH (kernel, &profile->kernels)
        VEC_FOREACH (shape, &kernel->shapes)
            VEC_FOREACH (measurement, &shape->measurements)
                if (!measurement->ordinals == sampled)
                    return true;
    return false;
}

int launch_key_compare(const void *a, const void *b) {
    const int64_t *left = a, *right = b;
    for (size_t i = 0; i < sizeof(struct launch_key) / sizeof(int64_t); i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

int profile_kernel_compare(const void *a, const void *b) {
    const struct profile_kernel *left = a, *right = b;
    return strcmp(left->name, right->name) ?: strcmp(left->mangled, right->mangled);
}

int subject_compare(const void *a, const void *b) {
    return strcmp(((const struct subject *)a)->name, ((const struct subject *)b)->name);
}

void profile_sort(struct profile *profile) {
    VEC_SORT(&profile->kernels, profile_kernel_compare);
    VEC_FOREACH (kernel, &profile->kernels)
        VEC_SORT(&kernel->shapes, launch_key_compare);
    VEC_SORT(&profile->ranges, subject_compare);
    VEC_SORT(&profile->sites, subject_compare);
}

const struct subject *subject_find(const subject_list *list, const char *name) {
    struct subject key = {.name = (char *)name};
    return list->count ? bsearch(&key, list->items, list->count, sizeof key, subject_compare)
                       : NULL;
}

struct reading *profile_shape_reading(const struct profile_shape *shape, enum measure measure) {
    struct profile_shape *own = (struct profile_shape *)shape;
    switch (measure) {
    case MEASURE_LAUNCHES:
        return &own->launches;
    case MEASURE_LAUNCH_TIME:
        return &own->time;
    case MEASURE_KERNEL_TIME:
        return &own->total_time;
    case MEASURE_REGISTERS:
        return &own->registers;
    case MEASURE_SHARED_BYTES:
        return &own->shared_bytes;
    case MEASURE_LOCAL_BYTES:
        return &own->local_bytes;
    case MEASURE_OCCUPANCY:
        return &own->occupancy;
    default:
        return NULL;
    }
}

struct reading profile_kernel_total(const struct profile_kernel *kernel, enum measure measure) {
    bool is_mean = measure == MEASURE_LAUNCH_TIME;
    struct reading sum = {0};
    double launches = 0;
    VEC_FOREACH (shape, &kernel->shapes) {
        reading_add(&sum, *profile_shape_reading(shape, measure),
                    is_mean ? shape->launches.value : 1);
        launches += shape->launches.value;
    }
    return is_mean ? reading_times(sum, 1 / launches) : sum;
}

bool profile_kernel_lacks_times(const struct profile_kernel *kernel) {
    for (size_t i = 0; kernel && i < kernel->shapes.count; i++)
        if (!kernel->shapes.items[i].total_time.runs)
            return true;
    return false;
}

struct reading profile_kernel_worst(const struct profile_kernel *kernel, enum measure measure) {
    struct reading worst = {0};
    bool higher_is_better = measure_higher_is_better(measure);
    VEC_FOREACH (shape, &kernel->shapes) {
        struct reading reading = *profile_shape_reading(shape, measure);
        if (reading_known(reading) &&
            (!worst.runs || (reading.value < worst.value) == higher_is_better))
            worst = reading;
    }
    return worst;
}

bool same_launches(const struct profile_measurement *a, const struct profile_measurement *b) {
    if (!a->ordinals || !b->ordinals)
        return false;
    /* One may have gone on to further passes. */
    size_t length = MIN(strlen(a->ordinals), strlen(b->ordinals));
    return !strncmp(a->ordinals, b->ordinals, length) && strchr(",", a->ordinals[length]) &&
           strchr(",", b->ordinals[length]);
}

static bool stands_for_most(const struct profile_shape *shape,
                            const struct profile_measurement *measurement) {
    return measurement->launches > shape->launches.value / 2;
}

struct profile_measurement *measurement_partner(const struct profile_shape *here,
                                                const struct profile_measurement *measurement,
                                                const struct profile_shape *there) {
    struct profile_measurement *partner = NULL;
    VEC_FOREACH (other, &there->measurements) {
        if (same_launches(measurement, other))
            return other;
        /* Samples see a kernel among its neighbours, and exact counters see it alone. */
        if (!other->ordinals != !measurement->ordinals)
            continue;
        double longer = fmax(other->duration_ns, measurement->duration_ns);
        double shorter = fmin(other->duration_ns, measurement->duration_ns);
        if (measurement->ordinals && shorter < TELLING_NS)
            continue;
        /* Two majorities of the same launches have a launch in common. */
        if ((stands_for_most(here, measurement) && stands_for_most(there, other)) ||
            (!partner && longer <= shorter * SAME_WORK_RATIO))
            partner = other;
    }
    return partner;
}

char *profile_kernel_base_name(const struct profile_kernel *kernel) {
    return must(strndup(kernel->short_name, strcspn(kernel->short_name, "<( #")));
}
