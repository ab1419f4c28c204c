/* Puts each kernel's measurements before the kernel rules, and adds up their verdicts. */
#include "analyzer/libraries.h"
#include "analyzer/rules/lines.h"

/* A fix must save this share of its kernel's time, and of all kernels' time on the device. */
#define MIN_KERNEL_SHARE 0.15
#define MIN_DEVICE_SHARE 0.01
#define MIN_SAVING_NS 20000
/* No kernel is much quicker than this. */
#define SHORTEST_KERNEL_NS 2000
#define TUNED_ROOF_PCT 50
/* A kernel this many times longer than the mean stretch of launch-bound work is not among it. */
#define LONG_STRETCHES 10

/* One kernel on one device. */
struct suspect {
    const struct kernel *kernel;
    int device;
    const char *library;
    /* A library's kernel near its roof is the best there is for the types that it was given. It
     * raises nothing, and only adds to a finding that the library's other kernels have raised. */
    bool is_tuned;
};

struct device_load {
    const struct time_split *split;
    double kernel_ns;                          /* The sum of durations. */
    double unawaited_ns, unawaited_stretch_ns; /* Work that ended before the next launch came. */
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
 * their time, and where the host is the slower, quicker kernels only lengthen the gaps. */
static double worth(struct device_load load, const struct launch_stats *stats) {
    const int64_t *parts = load.split->part_ns;
    double share = fmin(ratio(parts[TIME_KERNELS] + parts[TIME_OVERLAP], load.kernel_ns), 1);
    if (stats->mean_ns < LONG_STRETCHES * load.unawaited_stretch_ns)
        share *= fmax(1 - load.unawaited_ns / load.split->busy_ns, 0);
    return share;
}

static void place(struct candidate *candidate, const struct inquiry *inquiry,
                  const struct kernel *kernel, const struct shape *shape) {
    enum source_flaw flaw = inquiry->rule->flaw;
    if (shape->sites.count)
        candidate->stack_id = shape->sites.items[0].stack_id;
    if (flaw != FLAW_COUNT) {
        candidate->site = flaw_site(inquiry, kernel->id, kernel->short_name, flaw);
        if (!source_worst_line(&inquiry->source, kernel->id, flaw))
            candidate->source_mode = flaw == FLAW_STALLS ? "stalls" : "memory";
    }
    candidate->site = candidate->site ?: text_copy(site_list_top(&shape->sites));
}

/* One setting changes all of a library's kernels, so they share a finding. */
static struct candidate *library_candidate(const struct inquiry *inquiry,
                                           const struct suspect *suspect) {
    VEC_FOREACH (candidate, &inquiry->candidates)
        if (suspect->library && candidate->rule == inquiry->rule &&
            candidate->device == suspect->device && candidate->library &&
            strcmp(candidate->library, suspect->library) == 0)
            return candidate;
    return NULL;
}

/* The time of a kernel that mostly waits for managed pages says nothing about its code. */
static bool waits_for_pages(const struct inquiry *inquiry, const struct kernel *kernel) {
    double stall_ns = 0;
    VEC_FOREACH (allocation, &inquiry->unified.allocations)
        VEC_FOREACH (toucher, &allocation->touchers)
            stall_ns += toucher->function_id == kernel->id ? toucher->stall_ns : 0;
    return stall_ns > kernel->stats.total_ns / 2;
}

static void judge(struct inquiry *inquiry, const struct suspect *suspect, struct device_load load) {
    const struct kernel *kernel = suspect->kernel;
    double share = worth(load, &kernel->stats);
    for (inquiry->rule = rule_table; inquiry->rule->name; inquiry->rule++) {
        if (!inquiry->rule->judge || (suspect->library && !inquiry->rule->for_libraries))
            continue;
        struct tally tally = tally_rule(suspect, inquiry->rule);
        struct candidate *shared = library_candidate(inquiry, suspect);
        if (shared) {
            shared->saving_ns += share * tally.saving_ns;
            shared->stake_ns += tally.stake_ns;
        } else if (tally.worst_shape && !suspect->is_tuned &&
                   tally.saving_ns >= MIN_KERNEL_SHARE * tally.stake_ns &&
                   share * tally.saving_ns >=
                       fmax(MIN_DEVICE_SHARE * load.kernel_ns, MIN_SAVING_NS)) {
            struct candidate candidate = {.device = suspect->device,
                                          .subject = text_copy(kernel->name),
                                          .evidence = TAKE(tally.worst.evidence),
                                          .fix = TAKE(tally.worst.fix),
                                          .saving_ns = share * tally.saving_ns,
                                          .stake_ns = tally.stake_ns,
                                          .function_id = kernel->id,
                                          .shape_id = tally.worst_shape->id,
                                          .library = suspect->library};
            place(&candidate, inquiry, kernel, tally.worst_shape);
            inquiry_raise(inquiry, candidate);
        }
        free(tally.worst.evidence);
        free(tally.worst.fix);
    }
}

static double time_on(const struct kernel *kernel, int device) {
    double total_ns = 0;
    VEC_FOREACH (shape, &kernel->shapes)
        if ((*shape)->device->id == device)
            total_ns += (*shape)->stats.total_ns;
    return total_ns;
}

static struct suspect suspect_of(const struct kernel *kernel, int device, struct query *frames) {
    struct suspect suspect = {kernel, device, kernel_library(kernel->name)};
    if (kernel->sites.count && !kernel->stats.graph_launches)
        suspect.library = stack_library(frames, kernel->sites.items[0].stack_id) ?: suspect.library;
    suspect.is_tuned =
        suspect.library &&
        !(shape_metric(kernel->shapes.items[0], METRIC_ROOF_PCT).value < TUNED_ROOF_PCT);
    return suspect;
}

struct error *inquiry_judge_kernels(struct inquiry *inquiry) {
    LIBRARY_QUERY(frames, inquiry->db);
    VEC_FOREACH (split, &inquiry->timeline.devices) {
        struct device_load load = {split};
        QUERY(row, inquiry->db,
              "SELECT total(unawaited_ns), total(unawaited_ns) / total(gaps) FROM idle_totals"
              " WHERE device = ? AND cause = ? AND origin_id IS NOT NULL",
              DB_INT(split->device), DB_TEXT(idle_cause_keys[IDLE_LAUNCH]));
        if (query_next(&row))
            load = (struct device_load){split, 0, query_real(&row, 0), query_real(&row, 1)};
        TRY(query_finish(&row));
        VEC_FOREACH (kernel, &inquiry->kernels->kernels)
            load.kernel_ns += time_on(*kernel, split->device);
        for (int tuned = 0; tuned <= 1; tuned++) {
            VEC_FOREACH (kernel, &inquiry->kernels->kernels) {
                if (time_on(*kernel, split->device) <= MIN_DEVICE_SHARE * load.kernel_ns)
                    continue;
                struct suspect suspect = suspect_of(*kernel, split->device, &frames);
                if (suspect.is_tuned == tuned && !waits_for_pages(inquiry, *kernel))
                    judge(inquiry, &suspect, load);
            }
        }
    }
    return query_finish(&frames);
}
