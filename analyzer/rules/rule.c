#include "analyzer/rules/rule.h"

const struct rule rule_table[] = {
#define X(name, title, section, source_flaw, libraries) \
    {#name,                                             \
     title,                                             \
     section,                                           \
     URGENCY_TIMED,                                     \
     .judge = rule_##name,                              \
     .flaw = source_flaw,                               \
     .for_libraries = libraries},
    KERNEL_RULES(X)
#undef X
#define X(name, title, section, urgency) {#name, title, section, urgency, .check = rule_##name},
        RUN_RULES(X)
#undef X
            {NULL},
};

void inquiry_raise(struct inquiry *inquiry, struct candidate candidate) {
    candidate.rule = inquiry->rule;
    candidate.stake_ns = fmax(candidate.stake_ns, 0);
    candidate.saving_ns = fmin(fmax(candidate.saving_ns, 0), candidate.stake_ns);
    *VEC_ADD(&inquiry->candidates) = candidate;
}

const struct time_split *inquiry_split(const struct inquiry *inquiry, int device) {
    static const struct time_split unused;
    VEC_FOREACH (split, &inquiry->timeline.devices)
        if (split->device == device)
            return split;
    return &unused;
}

double inquiry_cap_idle(const struct inquiry *inquiry, double saving_ns) {
    VEC_FOREACH (split, &inquiry->timeline.devices)
        saving_ns = fmin(saving_ns,
                         (double)(split->wall_ns - split->part_ns[TIME_PROFILER] - split->busy_ns));
    return saving_ns;
}
