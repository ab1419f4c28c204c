/* Two profiles side by side: what `diff` shows and `gate` judges. It borrows from both. */
#pragma once

#include "analyzer/compare/profile.h"

/* From the least telling to the most. */
enum trend {
    TREND_UNKNOWN,        /* Evidence is missing. */
    TREND_NOT_APPLICABLE, /* There is nothing to measure, such as stores in a kernel with none. */
    TREND_SAME,           /* Within noise and tolerance. */
    TREND_BETTER,
    TREND_WORSE,
};

struct change {
    enum measure measure;
    enum trend trend;
    double before, after; /* NAN if missing. */
    struct ratio ratio;   /* NAN from zero. Only times and sampled metrics have an interval. */
    const char *missing;  /* Why a part or all of it could not be compared, or NULL. */
    const struct profile_shape *shape; /* The new shape that it was seen in, if in only one. */
};

struct change change_unknown(enum measure measure, const char *missing);

typedef VEC(struct change) change_list;

/* Either side may be NULL. Shapes that differ are paired where one plainly replaced the other. */
struct shape_pair {
    const struct profile_shape *before, *after;
    double scale; /* How many old launches one new launch stands for. */
};

/* The old measurement that did the same work as one of the new shape's, or NULL. */
const struct profile_measurement *shape_pair_partner(const struct shape_pair *shapes,
                                                     const struct profile_measurement *after);

/* A place on the DRAM roofline. NAN if unknown. */
struct roofline_place {
    double intensity, flop_rate;
};

struct kernel_pair {
    const struct profile_kernel *before, *after; /* NULL for a new kernel and a vanished one. */
    const struct profile_kernel *kernel;         /* `after`, or else `before`. */
    VEC(struct shape_pair) shapes;
    bool reshaped;              /* A shape is on one side only. */
    double before_ns, after_ns; /* Kernel time; 0 on a side that lacks it. */
    double covered_ns;          /* The part of `after_ns` that has counters on both sides. */
    double risk;                /* Of a false time verdict. */
    struct change time;         /* Per launch. */
    change_list moved; /* The other watched measures that changed, likeliest cause first. */
    struct roofline_place from, to;
};

/* Either side may be NULL. */
struct range_pair {
    const struct subject *before, *after;
    const char *name;
    struct change time; /* Kernel time. */
};

struct comparison {
    const struct profile *before, *after; /* Each has its path, command, card and ceilings. */
    bool same_card;                       /* If not, no time gets a trend. */
    char *mismatch;                       /* As from `profile_windows_differ`. */
    change_list totals;                   /* The watched measures of the run. */
    VEC(struct kernel_pair) kernels;      /* By time gained or lost, most first. */
    VEC(struct range_pair) ranges;        /* Likewise. */
    double covered_pct;                   /* Of the new kernel time, with counters on both sides. */
    double faulting_ns;                   /* The old time of kernels that wait for pages. */
};

struct comparison *comparison_create(const struct profile *before, const struct profile *after);
void comparison_destroy(struct comparison *comparison);
DEFINE_CLEANUP(struct comparison *, comparison_destroy)

/* Fills `kernels`, in no order, with their sides and shapes. */
void comparison_match(struct comparison *comparison);

/* Compares a total of the run, or of one range, that both sides have. */
struct change subject_change(const struct comparison *comparison, const struct subject *before,
                             const struct subject *after, enum measure measure,
                             struct tolerance tolerance);

/* Compares a kernel that both sides have. Of its shapes and measurements, gives the one that got
 * worst or, if none got worse, the one that changed most. */
struct change kernel_change(const struct comparison *comparison, const struct kernel_pair *pair,
                            enum measure measure, struct tolerance tolerance);

/* What adds most to the growth of a total of the run. Either may be NULL. */
struct culprit {
    const struct kernel_pair *kernel;
    const char *site;
    bool is_new; /* There is a baseline, and it lacks the kernel. */
};

/* `pair` may be NULL. */
struct culprit comparison_blame(const struct comparison *comparison, const struct kernel_pair *pair,
                                const char *site);
struct culprit comparison_culprit(const struct comparison *comparison, enum measure measure);

/* The same for a name of ranges: the `suspect`, if it is found inside them, or else what has most
 * of the total there. The culprit's site is `*site`, which the caller frees. */
struct error *comparison_range_culprit(const struct comparison *comparison, const char *range,
                                       enum measure measure, struct culprit suspect,
                                       struct culprit *culprit, char **site);
