/* Judges runs by rules. The result borrows from the comparison and from the rules. */
#pragma once

#include "analyzer/compare/comparison.h"
#include "analyzer/gate/rules.h"

/* Each is the exit status of `gpuprof gate`. */
enum verdict { VERDICT_PASS, VERDICT_FAIL, VERDICT_UNJUDGED, VERDICT_COUNT };

/* One rule on one subject. */
struct check {
    enum verdict verdict;
    const struct rule *rule;
    const char *subject; /* The name of the kernel or range; NULL for the run. */
    /* For a limit, `before` is the baseline's value if there is one. `missing` says why the check
     * is unjudged. */
    struct change change;
    struct culprit culprit;     /* The kernel and the line at fault, if known. */
    char *range_site;           /* Holds a range's `culprit.site`. */
    const struct change *cause; /* What else moved in that kernel, and best explains it; or NULL. */
};

struct gate {
    const struct comparison *comparison;
    enum verdict verdict;
    const char *flaw;         /* If set, the runs are no evidence and there are no checks. */
    VEC(struct check) checks; /* The run's, the kernels' by time gained or lost, the ranges'. */
    size_t counts[VERDICT_COUNT], ranges_explained;
    VEC(struct rule) defaults;
};

/* With no baseline, compare against a profile of no runs. A rule that matches nothing is an error.
 */
struct error *gate_judge(const struct comparison *comparison, const struct rules *rules,
                         struct gate **out);
void gate_destroy(struct gate *gate);
DEFINE_CLEANUP(struct gate *, gate_destroy)
