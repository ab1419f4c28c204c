#include "analyzer/unified_advice.h"

#include "analyzer/amount.h"
#include "analyzer/findings.h"
#include "analyzer/units.h"

static const char *site_of(const struct unified_toucher *toucher) {
    return site_or_unknown(toucher ? toucher->site : NULL);
}

static char *advise_on_bouncing(const struct unified_allocation *allocation,
                                const struct unified_toucher *gpu,
                                const struct unified_toucher *cpu) {
    if (!cpu)
        return text_format("Give each GPU its own part of it, or call cudaMemAdvise with "
                           "cudaMemAdviseSetPreferredLocation and cudaMemAdviseSetAccessedBy after "
                           "the allocation in %s, so that its pages stay on one.",
                           site_or_unknown(allocation->site));
    bool kernels_write = false;
    VEC_FOREACH (toucher, &allocation->touchers)
        kernels_write |= toucher->write_faults > 0;
    return text_format(
        "Keep its pages on the GPU: make the host's access in %s in a kernel, or only "
        "after the last launch in %s; failing that, call cudaMemPrefetchAsync before each side's "
        "turn%s.",
        site_of(cpu), site_of(gpu),
        kernels_write ? "" : ", or advise cudaMemAdviseSetReadMostly if both sides only read");
}

char *unified_advice(const struct unified_allocation *allocation) {
    const struct unified_traffic *traffic = &allocation->traffic;
    const struct unified_toucher *gpu = unified_top_toucher(allocation, UNIFIED_GPU_FAULT);
    const struct unified_toucher *cpu = unified_top_toucher(allocation, UNIFIED_CPU_FAULT);
    if (4 * traffic->cause_bytes[CAUSE_EVICTION] > unified_unasked_bytes(traffic))
        return text_format("The GPU evicts its pages for lack of room: work on one part at a time, "
                           "and call cudaMemPrefetchAsync on that part before the launch in %s.",
                           site_of(gpu));
    if (unified_traffic_bounces(traffic))
        return advise_on_bouncing(allocation, gpu, cpu);

    AUTO_FREE char *back = cpu && traffic->host_stall_ns
                               ? text_format("to the host before the access in %s", site_of(cpu))
                               : NULL;
    if (!gpu && !back)
        return NULL;
    AUTO_FREE char *there =
        gpu ? text_format("to the GPU before the launch in %s", site_of(gpu)) : NULL;
    return text_format("Call cudaMemPrefetchAsync on its %s, %s%s%s.",
                       FORMATTED(UNIT_BYTES, allocation->bytes), there ?: "",
                       there && back ? ", and " : "", back ?: "");
}
