/* The rules that raise findings. docs/findings.md gives each one's test and formula.
 *
 * To add one, write its function in this folder and give it a line in KERNEL_RULES or RUN_RULES. */
#pragma once

#include "analyzer/findings.h"
#include "analyzer/kernels.h"
#include "analyzer/memory.h"
#include "analyzer/source.h"
#include "analyzer/timeline.h"
#include "analyzer/unified.h"

/* Rules on one kernel. X(name, title, the section with the evidence, the flaw that `--source` can
 * place on a line or FLAW_COUNT, whether it also applies to the kernels of libraries) */
#define KERNEL_RULES(X)                                                            \
    X(uncoalesced_access, "Uncoalesced access", "coalescing", FLAW_SECTORS, false) \
    X(bank_conflicts, "Bank conflicts", "coalescing", FLAW_BANK_CONFLICTS, false)  \
    X(divergence, "Divergence", "coalescing", FLAW_DIVERGENCE, false)              \
    X(register_spills, "Register spills", "coalescing", FLAW_COUNT, false)         \
    X(low_occupancy, "Low occupancy", "occupancy", FLAW_COUNT, false)              \
    X(small_grid, "Grid too small", "occupancy", FLAW_COUNT, false)                \
    X(long_tail, "Long tail", "occupancy", FLAW_COUNT, false)                      \
    X(stalled_warps, "Stalled warps", "roofline", FLAW_STALLS, false)              \
    X(fp64, "Double precision", "roofline", FLAW_COUNT, true)                      \
    X(no_tensor_cores, "No tensor cores", "roofline", FLAW_COUNT, true)

enum urgency {
    URGENCY_NOTED, /* It costs no time, and comes last. */
    URGENCY_TIMED, /* It must save enough to be raised, and is ranked by that. */
    URGENCY_FIRST,
};

/* Rules on the whole run. X(name, title, the section with the evidence, urgency) */
#define RUN_RULES(X)                                                           \
    X(out_of_memory, "Out of memory", "memory", URGENCY_FIRST)                 \
    X(pageable_copies, "Pageable copies", "summary", URGENCY_TIMED)            \
    X(small_copies, "Many small copies", "summary", URGENCY_TIMED)             \
    X(copies_could_overlap, "Copies could overlap", "timeline", URGENCY_TIMED) \
    X(needless_sync, "Needless synchronisation", "timeline", URGENCY_TIMED)    \
    X(tiny_kernels, "Tiny kernels", "timeline", URGENCY_TIMED)                 \
    X(gpu_idle, "GPU idle", "timeline", URGENCY_TIMED)                         \
    X(allocation_in_loop, "Allocation in a loop", "memory", URGENCY_TIMED)     \
    X(on_demand_faults, "On-demand faults", "unified", URGENCY_TIMED)          \
    X(thrashing, "Thrashing", "unified", URGENCY_TIMED)                        \
    X(leak, "Leak", "memory", URGENCY_NOTED)

/* What a kernel rule makes of one measurement. Its texts become the caller's. */
struct verdict {
    double share; /* Of the time that the measurement stands for, what the fix saves. */
    char *evidence, *fix;
};

/* All zeros. */
#define NO_FLAW ((struct verdict){0})

/* A shape without counters is judged too, by a measurement in which they are all missing. */
struct kernel_case {
    const struct measurement *measurement;
    const char *library; /* NULL for the user's own kernel. */
};

/* A finding in the making. Its texts become the caller's. */
struct candidate {
    int device;
    char *subject, *site, *evidence, *fix;
    double saving_ns, stake_ns;
    double weight; /* Ranks those with no saving. */
    int64_t function_id, shape_id, stack_id, allocation_id;
    const struct rule *rule; /* These are not the rule's to set. */
    const char *source_mode, *library;
};

/* What rules look at, and where they put what they find. */
struct inquiry {
    sqlite3 *db;
    struct kernel_set *kernels;
    struct timeline timeline;
    struct memory memory;
    struct unified unified;
    struct source source;
    const struct rule *rule; /* The one that is running. */
    VEC(struct candidate) candidates;
};

struct rule {
    const char *name, *title, *section;
    enum urgency urgency;
    /* One of these two is set. */
    struct error *(*check)(struct inquiry *inquiry);
    struct verdict (*judge)(const struct kernel_case *kernel);
    enum source_flaw flaw;
    bool for_libraries;
};

/* Ends with an entry whose name is NULL. */
extern const struct rule rule_table[];

#define X(name, ...) struct verdict rule_##name(const struct kernel_case *kernel);
KERNEL_RULES(X)
#undef X
#define X(name, ...) struct error *rule_##name(struct inquiry *inquiry);
RUN_RULES(X)
#undef X

/* Raises a finding of the running rule. It is dropped later if it saves too little. */
void inquiry_raise(struct inquiry *inquiry, struct candidate candidate);
/* Never NULL: a device that did no work has a split of zeros. */
const struct time_split *inquiry_split(const struct inquiry *inquiry, int device);
/* A saving of idle time, cut to what the busiest GPU has: the run cannot end before that one does.
 */
double inquiry_cap_idle(const struct inquiry *inquiry, double saving_ns);

/* Runs the kernel rules over every kernel that holds enough GPU time. */
struct error *inquiry_judge_kernels(struct inquiry *inquiry);

/* Tracing adds this much to each call that launches or copies, which is no fault of the program. */
#define TRACING_NS 1500.0
/* A call must recur this often to be part of a loop, and not of setting up. */
#define LOOP_ROUNDS 8
