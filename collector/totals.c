#include "collector/totals.h"

#include <sys/param.h>

#include "collector/durations.h"
#include "collector/map.h"
#include "common/chunks.h"
#include "common/vec.h"

/* Beyond this many keys, sums by origin are written out and begun again, to keep memory flat. */
enum { MAX_SUMS = 1 << 18 };

struct launch_key {
    int64_t shape, origin;
};

struct transfer_key {
    int64_t origin, device, direction, pageable, size_class;
    int64_t is_timed; /* So that a row's bytes and time are of the same copies. */
};

struct sum {
    uint64_t count, bytes, total_ns;
    bool has_time;
};

struct shape_total {
    uint64_t launches, graph_launches;
    struct spread durations, latencies;
    double sum_squares;
    int64_t first_start_ns, last_start_ns;
    struct histogram histogram;
    struct blocks blocks;
    struct sum *recent_sum; /* Saves a lookup, since most shapes have one origin. */
    int64_t recent_origin;
};

struct totals {
    struct row_sink *sink;
    VEC(struct shape_total) shapes; /* By id, from 1. */
    struct map launch_sums, transfer_sums;
    int64_t chunk, chunk_earliest_ns;
    struct rows *launch_rows, *transfer_rows, *chunk_rows;
};

struct totals *totals_create(struct row_sink *sink) {
    struct totals *totals = NEW(struct totals, 1);
    totals->sink = sink;
    totals->launch_rows =
        rows_create(sink, "launch_totals", "shape_id, origin_id, launches, total_ns", NULL);
    totals->transfer_rows = rows_create(
        sink, "transfer_totals",
        "origin_id, device, direction, pageable, size_class, transfers, bytes, total_ns", NULL);
    totals->chunk_rows = rows_create(sink, "launch_chunks", "chunk, earliest_ns", "DO NOTHING");
    totals->chunk_earliest_ns = INT64_MAX;
    return totals;
}

void totals_destroy(struct totals *totals) {
    if (!totals)
        return;
    VEC_FOREACH (shape, &totals->shapes) {
        VEC_FREE(&shape->histogram.buckets);
        VEC_FREE(&shape->blocks.spreads);
    }
    VEC_FREE(&totals->shapes);
    map_clear(&totals->launch_sums);
    map_clear(&totals->transfer_sums);
    free(totals);
}

static void sum_add_time(struct sum *sum, int64_t duration_ns) {
    sum->total_ns += (uint64_t)duration_ns;
    sum->has_time = true;
}

static int64_t sum_time(const struct sum *sum) {
    return sum->has_time ? (int64_t)sum->total_ns : CELL_NULL;
}

static void write_launch_sums(struct totals *totals) {
    MAP_FOREACH (struct sum, sum, &totals->launch_sums) {
        const struct launch_key *key = map_key(sum);
        ROWS_ADD(totals->launch_rows, key->shape, key->origin, sum->count, sum_time(sum));
        totals->shapes.items[key->shape - 1].recent_sum = NULL;
    }
    map_clear(&totals->launch_sums);
}

static void write_transfer_sums(struct totals *totals) {
    MAP_FOREACH (struct sum, sum, &totals->transfer_sums) {
        const struct transfer_key *key = map_key(sum);
        ROWS_ADD(totals->transfer_rows, key->origin, key->device,
                 cell_text(direction_words[key->direction]), key->pageable, key->size_class,
                 sum->count, sum->bytes, sum_time(sum));
    }
    map_clear(&totals->transfer_sums);
}

static struct sum *launch_sum(struct totals *totals, struct shape_total *shape,
                              const struct launch_event *launch) {
    if (!shape->recent_sum || shape->recent_origin != launch->origin) {
        if (map_count(&totals->launch_sums) >= MAX_SUMS)
            write_launch_sums(totals);
        struct launch_key key = {launch->shape, launch->origin};
        shape->recent_sum =
            map_intern(&totals->launch_sums, &key, sizeof key, sizeof(struct sum), NULL);
        shape->recent_origin = launch->origin;
    }
    return shape->recent_sum;
}

static void write_chunk(struct totals *totals) {
    if (totals->chunk_earliest_ns != INT64_MAX)
        ROWS_ADD(totals->chunk_rows, totals->chunk, totals->chunk_earliest_ns);
    totals->chunk_earliest_ns = INT64_MAX;
}

static void add_to_chunk(struct totals *totals, const struct launch_event *launch) {
    if (launch->id / CHUNK_ROWS != totals->chunk)
        write_chunk(totals);
    totals->chunk = launch->id / CHUNK_ROWS;
    int64_t called_ns;
    if (!__builtin_sub_overflow(launch->start_ns, MAX(launch->latency_ns, 0), &called_ns))
        totals->chunk_earliest_ns = MIN(totals->chunk_earliest_ns, called_ns);
}

void totals_add_launch(struct totals *totals, const struct launch_event *launch) {
    while (totals->shapes.count < (size_t)launch->shape)
        VEC_ADD(&totals->shapes);
    struct shape_total *shape = &totals->shapes.items[launch->shape - 1];
    struct sum *sum = launch_sum(totals, shape, launch);
    sum->count++;
    shape->launches++;
    shape->graph_launches += launch->in_graph;
    int64_t duration = launch->duration_ns;
    if (duration == CELL_NULL)
        return;

    add_to_chunk(totals, launch);
    bool is_first = shape->durations.count == 0;
    if (is_first || launch->start_ns < shape->first_start_ns)
        shape->first_start_ns = launch->start_ns;
    if (is_first || launch->start_ns > shape->last_start_ns)
        shape->last_start_ns = launch->start_ns;
    sum_add_time(sum, duration);
    shape->sum_squares += (double)duration * (double)duration;
    spread_add(&shape->durations, duration);
    histogram_add(&shape->histogram, duration);
    if (launch->counted)
        return;
    blocks_add(&shape->blocks, duration);
    /* A node's wait for the nodes before it is no latency of its own. */
    if (launch->latency_ns != CELL_NULL && !launch->in_graph)
        spread_add(&shape->latencies, launch->latency_ns);
}

void totals_add_transfer(struct totals *totals, const struct transfer_event *transfer) {
    if (map_count(&totals->transfer_sums) >= MAX_SUMS)
        write_transfer_sums(totals);
    struct transfer_key key = {transfer->origin,
                               transfer->device,
                               transfer->direction,
                               transfer->pageable,
                               bit_length(transfer->bytes),
                               transfer->duration_ns != CELL_NULL};
    struct sum *sum = map_intern(&totals->transfer_sums, &key, sizeof key, sizeof *sum, NULL);
    sum->count += transfer->copies;
    sum->bytes += transfer->bytes;
    if (key.is_timed)
        sum_add_time(sum, transfer->duration_ns);
}

static int64_t if_any(const struct spread *spread, int64_t cell) {
    return spread->count ? cell : CELL_NULL;
}

void totals_write(struct totals *totals) {
    write_chunk(totals);
    write_launch_sums(totals);
    write_transfer_sums(totals);
    struct rows *shapes = rows_create(
        totals->sink, "shape_totals",
        "shape_id, launches, timed_launches, graph_launches, total_ns, min_ns, max_ns, "
        "sum_squares, first_start_ns, last_start_ns, latency_launches, total_latency_ns, "
        "min_latency_ns, max_latency_ns",
        NULL);
    struct rows *buckets = rows_create(totals->sink, "shape_histogram",
                                       "shape_id, low_ns, high_ns, launches, total_ns", NULL);
    struct rows *blocks =
        rows_create(totals->sink, "shape_blocks",
                    "shape_id, position, launches, total_ns, min_ns, max_ns", NULL);
    VEC_FOREACH (shape, &totals->shapes) {
        if (!shape->launches)
            continue;
        int64_t id = shape - totals->shapes.items + 1;
        const struct spread *time = &shape->durations, *latency = &shape->latencies;
        ROWS_ADD(shapes, id, shape->launches, time->count, shape->graph_launches,
                 if_any(time, time->total), if_any(time, time->min), if_any(time, time->max),
                 cell_real(shape->sum_squares), if_any(time, shape->first_start_ns),
                 if_any(time, shape->last_start_ns), latency->count,
                 if_any(latency, latency->total), if_any(latency, latency->min),
                 if_any(latency, latency->max));
        VEC_FOREACH (bucket, &shape->histogram.buckets)
            ROWS_ADD(buckets, id, bucket->low_ns, bucket->high_ns, bucket->count, bucket->total_ns);
        VEC_FOREACH (block, &shape->blocks.spreads)
            ROWS_ADD(blocks, id, block - shape->blocks.spreads.items, block->count, block->total,
                     block->min, block->max);
    }
}
