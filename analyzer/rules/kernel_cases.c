/* Puts each kernel's measurements before the kernel rules, and adds up their verdicts. */
#include "analyzer/libraries.h"
#include "analyzer/rules/rule.h"

/* A fix must save this share of its kernel's time, and of all kernels' time on the device. */
#define MIN_KERNEL_SHARE 0.15
#define MIN_DEVICE_SHARE 0.01
/* No kernel is much quicker than this. */
#define SHORTEST_KERNEL_NS 2000

/* One kernel on one device. */
struct suspect {
    const struct kernel *kernel;
    int device;
    const char *library;
};

struct device_load {
    double kernel_ns; /* The sum of durations. */
    double launches;
};

struct tally {
    double saving_ns, stake_ns;
    double worst_ns;
    struct verdict worst;
    const struct shape *worst_shape;
};

static void weigh(struct tally *tally, const struct rule *rule, const struct kernel_case *kernel) {
    const struct measurement *measurement = kernel->measurement;
    struct verdict verdict = rule->judge(kernel);
    double saving_ns = fmin(verdict.share * measurement->total_ns,
                            measurement->total_ns - measurement->launches * SHORTEST_KERNEL_NS);
    if (verdict.share > 0 && saving_ns > 0) {
        tally->saving_ns += saving_ns;
        tally->stake_ns += measurement->total_ns;
        if (saving_ns > tally->worst_ns) {
            struct verdict former = tally->worst;
            tally->worst = verdict;
            tally->worst_ns = saving_ns;
            tally->worst_shape = measurement->shape;
            verdict = former;
        }
    }
    free(verdict.evidence);
    free(verdict.fix);
}

static struct measurement without_counters(const struct shape *shape) {
    struct measurement blank = {.shape = shape,
                                .duration_ns = shape->stats.mean_ns,
                                .launches = shape->stats.timed_launches,
                                .total_ns = shape->stats.total_ns,
                                .roofline.busiest_pct = NAN};
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        blank.counters[counter] = NAN;
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        blank.metrics[metric].value = NAN;
    for (int ceiling = 0; ceiling < CEILING_COUNT; ceiling++)
        blank.roofline.ceilings[ceiling] = NAN;
    return blank;
}

static struct tally tally_rule(const struct suspect *suspect, const struct rule *rule) {
    struct tally tally = {0};
    VEC_FOREACH (item, &suspect->kernel->shapes) {
        const struct shape *shape = *item;
        if (shape->device->id != suspect->device)
            continue;
        VEC_FOREACH (measurement, &shape->measurements)
            weigh(&tally, rule, &(struct kernel_case){*measurement, suspect->library});
        if (!shape->measurements.count) {
            struct measurement blank = without_counters(shape);
            weigh(&tally, rule, &(struct kernel_case){&blank, suspect->library});
        }
    }
    return tally;
}

/* How much of a nanosecond saved in this kernel the run gets. Kernels that run side by side share
 * their time, and a kernel that ends before the host has launched the next is not waited for. */
static double worth(const struct time_split *split, struct device_load load,
                    const struct launch_stats *stats) {
    double share =
        fmin(ratio(split->part_ns[TIME_KERNELS] + split->part_ns[TIME_OVERLAP], load.kernel_ns), 1);
    double issue_ns = ratio(split->idle_ns[IDLE_LAUNCH], split->idle_gaps[IDLE_LAUNCH]);
    if (stats->mean_ns < issue_ns)
        share *= fmax(1 - split->idle_gaps[IDLE_LAUNCH] / load.launches, 0);
    return share;
}

static void place(struct candidate *candidate, const struct inquiry *inquiry,
                  const struct kernel *kernel, const struct shape *shape) {
    enum source_flaw flaw = inquiry->rule->flaw;
    const struct source_line *line =
        flaw == FLAW_COUNT ? NULL : source_worst_line(&inquiry->source, kernel->id, flaw);
    if (shape->sites.count)
        candidate->stack_id = shape->sites.items[0].stack_id;
    AUTO_FREE char *where = line && line->file ? source_line_place(line) : NULL;
    if (where)
        candidate->site = text_format("%s at %s", kernel->short_name, where);
    else
        candidate->site = text_copy(site_list_top(&shape->sites));
    if (flaw != FLAW_COUNT && !line)
        candidate->source_mode = "memory";
}

static void judge(struct inquiry *inquiry, const struct suspect *suspect, struct device_load load) {
    const struct kernel *kernel = suspect->kernel;
    double share = worth(inquiry_split(inquiry, suspect->device), load, &kernel->stats);
    for (inquiry->rule = rule_table; inquiry->rule->name; inquiry->rule++) {
        if (!inquiry->rule->judge || (suspect->library && !inquiry->rule->for_libraries))
            continue;
        struct tally tally = tally_rule(suspect, inquiry->rule);
        if (!tally.worst_shape || tally.saving_ns < MIN_KERNEL_SHARE * tally.stake_ns ||
            share * tally.saving_ns < MIN_DEVICE_SHARE * load.kernel_ns) {
            free(tally.worst.evidence);
            free(tally.worst.fix);
            continue;
        }
        struct candidate candidate = {.device = suspect->device,
                                      .subject = text_copy(kernel->name),
                                      .evidence = tally.worst.evidence,
                                      .fix = tally.worst.fix,
                                      .saving_ns = share * tally.saving_ns,
                                      .stake_ns = tally.stake_ns,
                                      .function_id = kernel->id,
                                      .shape_id = tally.worst_shape->id};
        place(&candidate, inquiry, kernel, tally.worst_shape);
        inquiry_raise(inquiry, candidate);
    }
}

static double time_on(const struct kernel *kernel, int device, double *launches) {
    double total_ns = 0;
    VEC_FOREACH (shape, &kernel->shapes) {
        if ((*shape)->device->id == device) {
            total_ns += (*shape)->stats.total_ns;
            *launches += (*shape)->stats.launches;
        }
    }
    return total_ns;
}

struct error *inquiry_judge_kernels(struct inquiry *inquiry) {
    LIBRARY_QUERY(frames, inquiry->db);
    VEC_FOREACH (split, &inquiry->timeline.devices) {
        struct device_load load = {0};
        VEC_FOREACH (kernel, &inquiry->kernels->kernels)
            load.kernel_ns += time_on(*kernel, split->device, &load.launches);
        VEC_FOREACH (item, &inquiry->kernels->kernels) {
            const struct kernel *kernel = *item;
            if (time_on(kernel, split->device, &(double){0}) <= MIN_DEVICE_SHARE * load.kernel_ns)
                continue;
            struct suspect suspect = {kernel, split->device, kernel_library(kernel->name)};
            if (kernel->sites.count && !kernel->stats.graph_launches)
                suspect.library =
                    stack_library(&frames, kernel->sites.items[0].stack_id) ?: suspect.library;
            judge(inquiry, &suspect, load);
        }
    }
    return query_finish(&frames);
}
