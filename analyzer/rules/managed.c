/* Rules on managed memory. The allocations that one line faults on make one finding. */
#include "analyzer/rules/link.h"

/* Faults take about this much longer while they are recorded: see docs/performance.md. */
static const double RECORDING_SLOWDOWN = 1.4;

/* The launch that faulted most, or the host's line if no kernel did. */
static const struct unified_toucher *victim(const struct unified_allocation *allocation) {
    const struct unified_toucher *gpu = unified_top_toucher(allocation, UNIFIED_GPU_FAULT);
    return gpu ?: unified_top_toucher(allocation, UNIFIED_CPU_FAULT);
}

static bool share_victim(const struct unified_allocation *a, const struct unified_allocation *b) {
    return victim(b) && strcmp(victim(a)->site ?: "", victim(b)->site ?: "") == 0 &&
           unified_traffic_bounces(&a->traffic) == unified_traffic_bounces(&b->traffic);
}

/* Adds up the traffic of `first` and its fellows, and counts them. Each process has its own copy of
 * the flaw, so only one's are added. Returns 0 if a costlier allocation already led the group. */
static size_t gather(const struct unified *unified, const struct unified_allocation *first,
                     struct unified_traffic *sum) {
    size_t count = 0;
    VEC_FOREACH (other, &unified->allocations) {
        if (!share_victim(first, other))
            continue;
        if (other < first)
            return 0;
        if (other->process_id == first->process_id) {
            unified_traffic_add(sum, &other->traffic);
            count++;
        }
    }
    return count;
}

static char *describe(const struct unified_allocation *first, const struct unified_traffic *sum,
                      size_t count, bool bouncing) {
    AUTO_FREE char *more = count > 1 ? text_format(" and %zu more", count - 1) : NULL;
    AUTO_FREE char *what =
        text_format("the managed allocation in %s%s", site_or_unknown(first->site), more ?: "");
    AUTO_FREE char *cost =
        text_format("kernels wait %s%s%s", FORMATTED(UNIT_NS, sum->stall_ns),
                    sum->host_stall_ns ? " and the host " : "",
                    sum->host_stall_ns ? FORMATTED(UNIT_NS, sum->host_stall_ns) : "");
    if (bouncing)
        return text_format("%s of %s go back and forth, moving %s in all; %s.",
                           FORMATTED(UNIT_BYTES, sum->bouncing_bytes), what,
                           FORMATTED(UNIT_BYTES, unified_unasked_bytes(sum)), cost);
    return text_format("%s faults on %s move %s on demand; %s.",
                       FORMATTED(UNIT_COUNT, sum->gpu_faults + sum->cpu_faults), what,
                       FORMATTED(UNIT_BYTES, unified_unasked_bytes(sum)), cost);
}

static struct error *raise_groups(struct inquiry *inquiry, bool bouncing) {
    VEC_FOREACH (allocation, &inquiry->unified.allocations) {
        struct unified_traffic sum = {0};
        if (!allocation->advice || !victim(allocation) ||
            unified_traffic_bounces(&allocation->traffic) != bouncing)
            continue;
        size_t count = gather(&inquiry->unified, allocation, &sum);
        if (!count)
            continue;
        double rate, stake_ns = (double)sum.stall_ns + sum.host_stall_ns;
        TRY(link_rate(inquiry, allocation->device, &rate));
        /* The pages must still make their first round trip, but in bulk. */
        double needed_bytes = unified_unasked_bytes(&sum) - (bouncing ? sum.bounced_bytes : 0);
        const struct unified_toucher *toucher = victim(allocation);
        inquiry_raise(inquiry,
                      (struct candidate){
                          .device = allocation->device,
                          .subject = toucher->kernel ? kernel_set_short_name(inquiry->kernels,
                                                                             toucher->function_id,
                                                                             toucher->kernel)
                                                     : text_copy("the host"),
                          .site = text_copy(toucher->site),
                          .evidence = describe(allocation, &sum, count, bouncing),
                          .fix = text_copy(allocation->advice),
                          .stake_ns = stake_ns,
                          .saving_ns = stake_ns / RECORDING_SLOWDOWN - needed_bytes / rate,
                          .function_id = toucher->function_id,
                          .stack_id = toucher->stack_id,
                          .allocation_id = allocation->id,
                      });
    }
    return NULL;
}

struct error *rule_on_demand_faults(struct inquiry *inquiry) {
    return raise_groups(inquiry, false);
}

struct error *rule_thrashing(struct inquiry *inquiry) {
    return raise_groups(inquiry, true);
}
