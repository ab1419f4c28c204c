/* Rules on allocations. */
#include "analyzer/amount.h"
#include "analyzer/rules/rule.h"

struct error *rule_out_of_memory(struct inquiry *inquiry) {
    VEC_FOREACH (failure, &inquiry->memory.failures) {
        const struct memory_share *top = failure->holders.items;
        bool could_fit = !failure->capacity_bytes || failure->bytes <= failure->capacity_bytes;
        AUTO_FREE char *capacity =
            text_format(" of the GPU's %s", FORMATTED(UNIT_BYTES, failure->capacity_bytes));
        inquiry_raise(
            inquiry,
            (struct candidate){
                .device = failure->device,
                .subject = text_copy(failure->api),
                .site = text_copy(failure->site),
                .stack_id = failure->stack_id,
                .weight = -failure->time_ns,
                .evidence = text_format("A request for %s failed while the program held %s%s.",
                                        FORMATTED(UNIT_BYTES, failure->bytes),
                                        FORMATTED(UNIT_BYTES, failure->reserved_bytes),
                                        failure->capacity_bytes ? capacity : ""),
                .fix =
                    top && could_fit
                        ? text_format("Ask for less, or first free the %s allocated in %s.",
                                      FORMATTED(UNIT_BYTES, top->bytes), site_or_unknown(top->site))
                        : text_copy(
                              "Check how the size is worked out, or work on one part at a time."),
            });
    }
    return NULL;
}

static char *churn_fix(const struct memory_holder *holder) {
    if (holder->owner == OWNER_POOL)
        return text_format("Let %s keep its cache: do not empty it inside the loop.",
                           holder->owner_name ?: "the framework");
    if (holder->owner == OWNER_LIBRARY)
        return text_format("Create the %s handle or plan once, or give it a workspace of your own.",
                           holder->owner_name ?: "library's");
    if (holder->kind == MEMORY_POOLED)
        return text_copy("Raise the pool's cudaMemPoolAttrReleaseThreshold, so that it keeps its "
                         "memory across synchronisations, or allocate once before the loop.");
    return text_format("Allocate the %s once, before the loop, and reuse it%s.",
                       FORMATTED(UNIT_BYTES, (double)holder->bytes / holder->allocations),
                       holder->kind == MEMORY_DEVICE ? ", or use cudaMallocAsync" : "");
}

struct error *rule_allocation_in_loop(struct inquiry *inquiry) {
    VEC_FOREACH (holder, &inquiry->memory.holders) {
        if (!memory_holder_churns(holder) || !holder->timed_calls)
            continue;
        double rounds = holder->timed_calls, repeats = rounds - holder->most_live;
        inquiry_raise(inquiry,
                      (struct candidate){
                          .device = holder->device,
                          .subject = text_copy(holder->api),
                          .site = text_copy(holder->site),
                          .stack_id = holder->stack_id,
                          .stake_ns = holder->exposed_ns,
                          .saving_ns = inquiry_cap_idle(
                              inquiry, repeats * (holder->exposed_ns / rounds - 2 * TRACING_NS)),
                          .evidence = text_format("It allocates and frees %s times, with at most "
                                                  "%s live at once, and the GPU idles "
                                                  "for %s in those calls.",
                                                  FORMATTED(UNIT_COUNT, rounds),
                                                  FORMATTED(UNIT_COUNT, holder->most_live),
                                                  FORMATTED(UNIT_NS, holder->exposed_ns)),
                          .fix = churn_fix(holder),
                      });
    }
    return NULL;
}

struct error *rule_leak(struct inquiry *inquiry) {
    static const char *const frees[MEMORY_KIND_COUNT] = {
        [MEMORY_DEVICE] = "cudaFree",
        [MEMORY_ARRAY] = "cudaFreeArray",
        [MEMORY_MANAGED] = "cudaFree",
        [MEMORY_PINNED] = "cudaFreeHost",
        [MEMORY_REGISTERED] = "cudaHostUnregister",
        [MEMORY_POOLED] = "cudaFreeAsync",
        [MEMORY_VIRTUAL] = "cuMemUnmap and cuMemRelease",
    };
    QUERY(rows, inquiry->db,
          "SELECT k.site, h.api, h.stack_id, h.kind, total(leaked_bytes), total(leaked_blocks),"
          "  total(allocations), max(leaked_bytes)"
          " FROM memory_holders h LEFT JOIN stacks k ON k.id = h.stack_id"
          " WHERE leaked_bytes > 0 GROUP BY k.site, h.api, h.kind");
    while (query_next(&rows)) {
        int kind = most(query_word(&rows, 3, memory_kind_words, MEMORY_KIND_COUNT), 0);
        double bytes = query_real(&rows, 4), blocks = query_real(&rows, 5);
        inquiry_raise(
            inquiry,
            (struct candidate){
                .site = query_copy(&rows, 0),
                .subject = query_copy(&rows, 1),
                .stack_id = query_int(&rows, 2),
                .weight = bytes,
                .evidence = text_format(
                    "%s of %s memory was never freed: %s of the %s allocations made here.",
                    FORMATTED(UNIT_BYTES, bytes), memory_kind_words[kind],
                    FORMATTED(UNIT_COUNT, blocks), FORMATTED(UNIT_COUNT, query_real(&rows, 6))),
                .fix = text_format("Call %s on %s after its last use.", frees[kind],
                                   blocks > 1 ? "each" : "it"),
            });
    }
    return query_finish(&rows);
}
