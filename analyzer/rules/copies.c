/* Rules on copies between host and GPU. */
#include "analyzer/rules/link.h"

/* A copy of under 128 KiB spends longer being set up than moving bytes. */
#define SMALL_SIZE_CLASS 17
/* From the call to the first byte. */
#define COPY_LATENCY_NS 10000.0
/* Pinning a buffer takes about as long as one pageable copy of it. */
#define PINNED_BYTES_PER_NS 7.5

/* The timed copies of one line in one direction. */
struct copy_site {
    int device;
    const char *site, *api, *direction;
    int64_t stack_id;
    double copies, bytes, total_ns;
    double alone_ns; /* While no kernel ran. */
    double gap_ns;   /* The GPU idled for their calls. */
    double rounds, neighbour_ns;
};

/* An origin's lost time is shared among its copies: by count for gaps, and by time for the rest. */
static const char select_sites[] =
    "WITH parts AS ("
    "  SELECT *, 1.0 * transfers / total(transfers) OVER origin AS count_share,"
    "    total_ns / total(total_ns) OVER origin AS time_share"
    "  FROM transfer_totals WHERE direction IS NOT NULL AND total_ns IS NOT NULL"
    "  WINDOW origin AS (PARTITION BY origin_id, device)),"
    " gaps AS ("
    "  SELECT origin_id, device, total(idle_ns) AS idle_ns FROM idle_totals"
    "  WHERE cause IN (?1, ?2) GROUP BY origin_id, device)"
    " SELECT p.device, k.site, o.api, p.direction, o.stack_id, total(transfers), total(bytes),"
    "  total(total_ns), total(alone_ns * time_share), total(idle_ns * count_share),"
    "  total(rounds * count_share), total(neighbour_ns * count_share), max(total_ns)"
    " FROM parts p JOIN origins o ON o.id = p.origin_id LEFT JOIN stacks k ON k.id = o.stack_id"
    " LEFT JOIN origin_times t ON t.origin_id = p.origin_id AND t.device = p.device"
    " LEFT JOIN gaps g ON g.origin_id = p.origin_id AND g.device = p.device"
    " WHERE (size_class <= ?3) = ?4 AND (?4 OR (pageable = ?5 AND direction IN ('HtoD', 'DtoH')))"
    " GROUP BY p.device, k.site, p.direction ORDER BY p.device";

enum copy_choice { SMALL_COPIES, LARGE_PAGEABLE_COPIES, LARGE_PINNED_COPIES };

#define COPY_SITES(name, inquiry, choice)                                           \
    QUERY(name, (inquiry)->db, select_sites, DB_TEXT(idle_cause_keys[IDLE_LAUNCH]), \
          DB_TEXT(idle_cause_keys[IDLE_SYNC]), DB_INT(SMALL_SIZE_CLASS),            \
          DB_INT((choice) == SMALL_COPIES), DB_INT((choice) == LARGE_PAGEABLE_COPIES))

static bool next_site(struct query *rows, struct copy_site *copy) {
    if (!query_next(rows))
        return false;
    *copy = (struct copy_site){
        (int)query_int(rows, 0),    query_text(rows, 1),  query_text_or(rows, 2, "a copy"),
        query_text_or(rows, 3, ""), query_int(rows, 4),   query_real(rows, 5),
        query_real(rows, 6),        query_real(rows, 7),  query_real(rows, 8),
        query_real(rows, 9),        query_real(rows, 10), query_real(rows, 11)};
    return true;
}

static struct candidate candidate_at(const struct copy_site *copy) {
    return (struct candidate){.device = copy->device,
                              .subject = text_format("%s %s", copy->api, copy->direction),
                              .site = text_copy(copy->site),
                              .stack_id = copy->stack_id,
                              .stake_ns = copy->alone_ns + copy->gap_ns};
}

struct error *rule_pageable_copies(struct inquiry *inquiry) {
    COPY_SITES(rows, inquiry, LARGE_PAGEABLE_COPIES);
    for (struct copy_site copy; next_site(&rows, &copy);) {
        double rate;
        TRY(link_rate(inquiry, copy.device, &rate));
        struct candidate candidate = candidate_at(&copy);
        candidate.saving_ns = candidate.stake_ns - copy.copies * COPY_LATENCY_NS -
                              copy.bytes / copy.copies / PINNED_BYTES_PER_NS -
                              copy.bytes / rate * ratio(copy.alone_ns, copy.total_ns);
        candidate.evidence = text_format(
            "It copies %s of pageable memory at %s, through the driver's staging buffer; pinned "
            "memory would go at about %s.",
            FORMATTED(UNIT_BYTES, copy.bytes),
            FORMATTED(UNIT_BYTES_PER_S, 1e9 * ratio(copy.bytes, copy.total_ns)),
            FORMATTED(UNIT_BYTES_PER_S, 1e9 * rate));
        candidate.fix = text_format(
            "Allocate the host buffer of %s once with cudaMallocHost (pin_memory in PyTorch), or "
            "pin it with cudaHostRegister.",
            FORMATTED(UNIT_BYTES, copy.bytes / copy.copies));
        inquiry_raise(inquiry, candidate);
    }
    return query_finish(&rows);
}

static char *small_copies_fix(const struct copy_site *copy) {
    if (copy->copies >= 2 * copy->rounds)
        return text_format("Gather them in one buffer and copy %s at once, or use cudaMemcpy2D or "
                           "cudaMemcpyBatchAsync.",
                           FORMATTED(UNIT_BYTES, copy->bytes / fmax(copy->rounds, 1)));
    if (strcmp(copy->direction, direction_words[DIRECTION_DTOH]) == 0)
        return text_copy("Keep the results on the GPU and copy them back together after many "
                         "rounds: each read, such as .item() in PyTorch, empties the GPU's queue.");
    return text_copy("Upload the values of many rounds at once, or pass them as kernel arguments.");
}

struct error *rule_small_copies(struct inquiry *inquiry) {
    COPY_SITES(rows, inquiry, SMALL_COPIES);
    for (struct copy_site copy; next_site(&rows, &copy);) {
        if (copy.copies < 2 * LOOP_ROUNDS)
            continue;
        double rate;
        TRY(link_rate(inquiry, copy.device, &rate));
        struct candidate candidate = candidate_at(&copy);
        candidate.saving_ns = candidate.stake_ns - copy.copies * TRACING_NS - copy.bytes / rate;
        candidate.evidence = text_format(
            "%s copies of %s on average keep the GPU from kernels for %s each.",
            FORMATTED(UNIT_COUNT, copy.copies), FORMATTED(UNIT_BYTES, copy.bytes / copy.copies),
            FORMATTED(UNIT_NS, candidate.stake_ns / copy.copies));
        candidate.fix = small_copies_fix(&copy);
        inquiry_raise(inquiry, candidate);
    }
    return query_finish(&rows);
}

/* The copies of one device that a pipeline could hide. Pageable ones must be pinned first. */
struct pipeline {
    struct candidate worst;
    double worst_ns, up_ns, down_ns, total_ns;
};

static void raise_pipeline(struct inquiry *inquiry, struct pipeline *pipeline) {
    struct candidate candidate = pipeline->worst;
    const struct time_split *split = inquiry_split(inquiry, candidate.device);
    double kernel_ns = split->part_ns[TIME_KERNELS], copy_ns = pipeline->up_ns + pipeline->down_ns;
    bool duplex = capture_device(inquiry->kernels->capture, candidate.device)->copy_engines > 1;
    /* What a working pipeline leaves exposed, at its ends or in its slowest stage, stays exposed.
     */
    bool serial = split->part_ns[TIME_OVERLAP] < fmin(kernel_ns, pipeline->total_ns) / 4;
    candidate.stake_ns = copy_ns;
    if (serial && kernel_ns >= copy_ns / 10)
        candidate.saving_ns =
            kernel_ns + copy_ns -
            fmax(kernel_ns, duplex ? fmax(pipeline->up_ns, pipeline->down_ns) : copy_ns);
    candidate.evidence =
        text_format("Pinned copies take %s and kernels %s, and they run together for only %s.",
                    FORMATTED(UNIT_NS, pipeline->total_ns),
                    FORMATTED(UNIT_NS, kernel_ns + split->part_ns[TIME_OVERLAP]),
                    FORMATTED(UNIT_NS, split->part_ns[TIME_OVERLAP]));
    candidate.fix =
        text_copy("Cut the work into chunks and send each, with cudaMemcpyAsync and its "
                  "kernel, down one of three or four streams in turn.");
    inquiry_raise(inquiry, candidate);
    *pipeline = (struct pipeline){0};
}

struct error *rule_copies_could_overlap(struct inquiry *inquiry) {
    struct pipeline pipeline = {0};
    COPY_SITES(rows, inquiry, LARGE_PINNED_COPIES);
    for (struct copy_site copy; next_site(&rows, &copy);) {
        if (pipeline.worst.subject && copy.device != pipeline.worst.device)
            raise_pipeline(inquiry, &pipeline);
        /* A copy made once can hide only behind the kernel next to it. */
        double ns = copy.rounds > 2 ? copy.alone_ns : fmin(copy.alone_ns, copy.neighbour_ns);
        bool is_upload = strcmp(copy.direction, direction_words[DIRECTION_HTOD]) == 0;
        *(is_upload ? &pipeline.up_ns : &pipeline.down_ns) += ns;
        pipeline.total_ns += copy.total_ns;
        if (ns > pipeline.worst_ns || !pipeline.worst.subject) {
            free(pipeline.worst.subject);
            free(pipeline.worst.site);
            pipeline.worst = candidate_at(&copy);
            pipeline.worst_ns = ns;
        }
    }
    if (pipeline.worst.subject)
        raise_pipeline(inquiry, &pipeline);
    return query_finish(&rows);
}
