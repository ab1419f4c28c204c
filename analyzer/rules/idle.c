/* Rules on why the GPU waits for the host. */
#include "analyzer/rules/rule.h"

/* What a graph leaves between one kernel and the next. */
#define GRAPH_GAP_NS 500.0

/* The gaps of one cause that the calls of one line are to blame for. */
struct idle_site {
    int device;
    const char *site, *api;
    int64_t stack_id;
    double gaps, idle_ns, waited_ns;
};

/* Only stacks that recur count, less each one's longest gap: a first round loads and sets up. */
static const char select_sites[] =
    "WITH loops AS ("
    "  SELECT device, stack_id, api, total(gaps) AS gaps, total(idle_ns) AS idle_ns,"
    "    total(waited_ns) AS waited_ns"
    "  FROM idle_totals JOIN origins o ON o.id = origin_id"
    "  WHERE cause = ?1 AND api_class = coalesce(?2, api_class)"
    "  GROUP BY device, stack_id HAVING total(gaps) >= ?3),"
    " longest AS ("
    "  SELECT device, stack_id, max(idle_ns) AS longest_ns"
    "  FROM idle_gaps JOIN origins o ON o.id = origin_id WHERE cause = ?1 GROUP BY device, "
    "stack_id)"
    " SELECT l.device, k.site, api, l.stack_id, total(gaps),"
    "  total(coalesce(min((idle_ns - longest_ns) * gaps / (gaps - 1), idle_ns), idle_ns)) AS ns,"
    "  total(waited_ns), max(idle_ns)"
    " FROM loops l LEFT JOIN longest g ON g.device = l.device AND g.stack_id IS l.stack_id"
    " LEFT JOIN stacks k ON k.id = l.stack_id"
    " GROUP BY l.device, k.site ORDER BY l.device, ns DESC";

/* `api_class` is NULL for any. */
#define IDLE_SITES(name, inquiry, cause, api_class)                                               \
    QUERY(name, (inquiry)->db, select_sites, DB_TEXT(idle_cause_keys[cause]), DB_TEXT(api_class), \
          DB_INT(LOOP_ROUNDS))

static bool next_site(struct query *rows, struct idle_site *idle) {
    if (!query_next(rows))
        return false;
    *idle = (struct idle_site){
        (int)query_int(rows, 0), query_text(rows, 1), query_text_or(rows, 2, "a call"),
        query_int(rows, 3),      query_real(rows, 4), query_real(rows, 5),
        query_real(rows, 6)};
    return true;
}

static struct candidate candidate_at(const struct idle_site *idle) {
    return (struct candidate){.device = idle->device,
                              .subject = text_copy(idle->api),
                              .site = text_copy(idle->site),
                              .stack_id = idle->stack_id,
                              .stake_ns = idle->idle_ns};
}

struct error *rule_needless_sync(struct inquiry *inquiry) {
    IDLE_SITES(rows, inquiry, IDLE_SYNC, api_class_words[API_SYNC]);
    for (struct idle_site idle; next_site(&rows, &idle);) {
        struct candidate candidate = candidate_at(&idle);
        candidate.saving_ns =
            inquiry_cap_idle(inquiry, fmin(idle.waited_ns, idle.idle_ns - idle.gaps * TRACING_NS));
        candidate.evidence = text_format(
            "The host waits here %s times, copies nothing back, and launches again; each time the "
            "GPU idles for %s.",
            FORMATTED(UNIT_COUNT, idle.gaps), FORMATTED(UNIT_NS, idle.idle_ns / idle.gaps));
        candidate.fix =
            text_format("Move this %s out of the loop: a stream keeps its work in order, "
                        "and cudaStreamWaitEvent orders one stream after another.",
                        idle.api);
        inquiry_raise(inquiry, candidate);
    }
    return query_finish(&rows);
}

/* One graph takes in all the lines of a loop, so a device has one finding, at the worst of them. */
static void raise_launches(struct inquiry *inquiry, struct candidate candidate, double gaps,
                           size_t sites) {
    AUTO_FREE char *others = sites > 1 ? text_format(" from %zu lines", sites) : NULL;
    candidate.saving_ns =
        inquiry_cap_idle(inquiry, candidate.stake_ns - gaps * (TRACING_NS + GRAPH_GAP_NS));
    candidate.evidence = text_format(
        "Kernels end before the host has launched the next: the GPU waits %s on average for each "
        "of %s launches%s.",
        FORMATTED(UNIT_NS, candidate.stake_ns / gaps), FORMATTED(UNIT_COUNT, gaps), others ?: "");
    candidate.fix = text_copy("Capture one round of the loop as a CUDA graph and replay it "
                              "(cudaStreamBeginCapture; torch.cuda.graph in PyTorch), or fuse the "
                              "kernels.");
    inquiry_raise(inquiry, candidate);
}

struct error *rule_tiny_kernels(struct inquiry *inquiry) {
    IDLE_SITES(rows, inquiry, IDLE_LAUNCH, api_class_words[API_LAUNCH]);
    struct idle_site idle;
    for (bool more = next_site(&rows, &idle); more;) {
        struct candidate candidate = candidate_at(&idle);
        double gaps = idle.gaps;
        size_t sites = 1;
        for (; (more = next_site(&rows, &idle)) && idle.device == candidate.device; sites++) {
            gaps += idle.gaps;
            candidate.stake_ns += idle.idle_ns;
        }
        raise_launches(inquiry, candidate, gaps, sites);
    }
    return query_finish(&rows);
}

struct error *rule_gpu_idle(struct inquiry *inquiry) {
    IDLE_SITES(rows, inquiry, IDLE_HOST, NULL);
    for (struct idle_site idle; next_site(&rows, &idle);) {
        /* Host work can hide behind the wait before it. With little of that, it must get quicker.
         */
        bool can_hide = idle.waited_ns >= idle.idle_ns / 4;
        struct candidate candidate = candidate_at(&idle);
        candidate.saving_ns = inquiry_cap_idle(inquiry, can_hide ? idle.waited_ns : idle.idle_ns);
        candidate.evidence = text_format(
            "The GPU has nothing to do for %s while the host works before this call, %s times.",
            FORMATTED(UNIT_NS, idle.idle_ns / idle.gaps), FORMATTED(UNIT_COUNT, idle.gaps));
        candidate.fix = text_copy(
            can_hide ? "Do that work before the host waits for the GPU, not after, so that both "
                       "work at once."
                     : "Take that work out of the loop, or prepare rounds ahead on other threads "
                       "(num_workers in PyTorch's DataLoader).");
        inquiry_raise(inquiry, candidate);
    }
    return query_finish(&rows);
}
