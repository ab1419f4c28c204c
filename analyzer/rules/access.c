/* Rules on how a kernel's warps use memory and their lanes. */
#include "analyzer/rules/bottleneck.h"
#include "analyzer/rules/lines.h"

/* A request of 16 bytes a thread, the widest, needs this many sectors. */
#define WIDEST_SECTORS 16
#define MAX_REGISTERS 255

struct access {
    const char *name;
    double moved_bytes, wasted_bytes, sectors_per_request;
};

/* Where the bytes used were not counted, as in samples, the accesses may be of the widest kind. */
static struct access access_of(const char *name, double moved, double used, double sectors) {
    if (isnan(used))
        used = moved * fmin(WIDEST_SECTORS / sectors, 1);
    return (struct access){name, fmax(moved, 0), fmax(moved - used, 0), sectors};
}

struct verdict rule_uncoalesced_access(const struct kernel_case *kernel) {
    struct access loads = access_of("load", metric_of(kernel, METRIC_LOAD_MOVED_BYTES),
                                    metric_of(kernel, METRIC_LOAD_USED_BYTES),
                                    metric_of(kernel, METRIC_LOAD_SECTORS_PER_REQUEST));
    struct access stores = access_of("store", metric_of(kernel, METRIC_STORE_MOVED_BYTES),
                                     metric_of(kernel, METRIC_STORE_USED_BYTES),
                                     metric_of(kernel, METRIC_STORE_SECTORS_PER_REQUEST));
    const struct access *worst = loads.wasted_bytes >= stores.wasted_bytes ? &loads : &stores;
    double efficiency = 1 - ratio(worst->wasted_bytes, worst->moved_bytes);
    /* A request of a sector or two is a lone lane's, and cannot be made denser. */
    if (!(efficiency <= 1 - WASTEFUL_SECTORS && worst->sectors_per_request > 2))
        return NO_FLAW;
    double wasted = loads.wasted_bytes + stores.wasted_bytes;
    double moved = loads.moved_bytes + stores.moved_bytes;
    /* The caches may already keep the waste from the levels below them. */
    struct relief relief = {
        .dram = fmin(1 - (moved - wasted) / metric_of(kernel, METRIC_DRAM_BYTES), wasted / moved),
        .l2 = fmin(1 - (moved - wasted) / metric_of(kernel, METRIC_L2_BYTES), wasted / moved),
        .l1 = wasted / moved,
    };
    return (struct verdict){
        bottleneck_saving(kernel->measurement, relief),
        text_format("Its %ss use %s of the bytes that they move: %s sectors a request where %s "
                    "would do.",
                    worst->name, FORMATTED(UNIT_PERCENT, 100 * efficiency),
                    FORMATTED(UNIT_NUMBER, worst->sectors_per_request),
                    FORMATTED(UNIT_NUMBER, worst->sectors_per_request * efficiency)),
        text_copy(flaw_fixes[FLAW_SECTORS]),
    };
}

struct verdict rule_bank_conflicts(const struct kernel_case *kernel) {
    double share = metric_of(kernel, METRIC_BANK_CONFLICT_PCT) / 100;
    if (!(share >= WASTEFUL_WAVEFRONTS))
        return NO_FLAW;
    return (struct verdict){
        bottleneck_saving(kernel->measurement, (struct relief){.shared = share}),
        text_format("%s of its shared-memory passes are repeats: %s bank conflicts a launch.",
                    FORMATTED(UNIT_PERCENT, 100 * share),
                    FORMATTED(UNIT_COUNT, metric_of(kernel, METRIC_BANK_CONFLICTS))),
        text_copy(flaw_fixes[FLAW_BANK_CONFLICTS]),
    };
}

struct verdict rule_divergence(const struct kernel_case *kernel) {
    double active = metric_of(kernel, METRIC_ACTIVE_THREADS);
    if (!(active <= (1 - WASTEFUL_LANES) * WARP_THREADS))
        return NO_FLAW;
    double idle = 1 - active / WARP_THREADS;
    double threads = shape_block_threads(kernel->measurement->shape);
    double whole_warps = ceil(threads / WARP_THREADS) * WARP_THREADS;
    return (struct verdict){
        bottleneck_saving(kernel->measurement, (struct relief){.issue = idle, .shared = idle}),
        text_format("On average only %s of a warp's 32 threads take part in an instruction.",
                    FORMATTED(UNIT_NUMBER, active)),
        threads <= (1 - WASTEFUL_LANES) * whole_warps
            ? text_format("Launch blocks of %.0f threads, not %.0f, so that each warp is full.",
                          whole_warps, threads)
            : text_copy(flaw_fixes[FLAW_DIVERGENCE]),
    };
}

struct verdict rule_register_spills(const struct kernel_case *kernel) {
    const struct shape *shape = kernel->measurement->shape;
    double bytes = metric_of(kernel, METRIC_SPILL_BYTES);
    if (!(bytes > 0))
        return NO_FLAW;
    double instructions = bytes / (WARP_THREADS * sizeof(float));
    double share = bytes / (bytes + fmax(metric_of(kernel, METRIC_LOAD_MOVED_BYTES), 0) +
                            fmax(metric_of(kernel, METRIC_STORE_MOVED_BYTES), 0));
    struct relief relief = {.dram = share,
                            .l2 = share,
                            .l1 = share,
                            .issue = instructions / metric_of(kernel, METRIC_INSTRUCTIONS)};
    int64_t needed = shape->registers + shape->local_bytes / (int64_t)sizeof(float);
    AUTO_FREE char *remedy =
        needed <= MAX_REGISTERS
            ? text_format("Allow it about %lld registers, not %lld (__launch_bounds__, __maxnreg__ "
                          "or -maxrregcount)",
                          (long long)needed, (long long)shape->registers)
            : text_copy(
                  "Keep fewer values live at once, by unrolling less or splitting the kernel");
    return (struct verdict){
        bottleneck_saving(kernel->measurement, relief),
        text_format("It moves %s a launch to and from local memory, %s of its traffic.",
                    FORMATTED(UNIT_BYTES, bytes), FORMATTED(UNIT_PERCENT, 100 * share)),
        text_format("%s, and index local arrays only with constants.", remedy),
    };
}
