#include "collector/durations.h"

#include <sys/param.h>

enum { BUCKET_BITS = 5 }; /* The leading bit, and four more. */

static struct spread spread_join(struct spread a, struct spread b) {
    if (!a.count)
        return b;
    return (struct spread){a.count + b.count, a.total + b.total, MIN(a.min, b.min),
                           MAX(a.max, b.max)};
}

void spread_add(struct spread *spread, int64_t value) {
    *spread = spread_join(*spread, (struct spread){1, (uint64_t)value, value, value});
}

static size_t find_bucket(struct histogram *histogram, int64_t low_ns, int64_t high_ns) {
    size_t first = 0, count = histogram->buckets.count;
    for (size_t last = count; first < last;) {
        size_t middle = (first + last) / 2;
        if (histogram->buckets.items[middle].low_ns < low_ns)
            first = middle + 1;
        else
            last = middle;
    }
    if (first == count || histogram->buckets.items[first].low_ns != low_ns) {
        VEC_ADD(&histogram->buckets);
        struct bucket *bucket = &histogram->buckets.items[first];
        memmove(bucket + 1, bucket, (count - first) * sizeof *bucket);
        *bucket = (struct bucket){low_ns, high_ns};
    }
    return first;
}

void histogram_add(struct histogram *histogram, int64_t duration_ns) {
    int shift = MAX(bit_length((uint64_t)duration_ns) - BUCKET_BITS, 0);
    int64_t low_ns = duration_ns >> shift << shift;
    if (!histogram->buckets.count || histogram->buckets.items[histogram->recent].low_ns != low_ns)
        histogram->recent = find_bucket(histogram, low_ns, low_ns + (INT64_C(1) << shift));
    struct bucket *bucket = &histogram->buckets.items[histogram->recent];
    bucket->count++;
    bucket->total_ns += (uint64_t)duration_ns;
}

void blocks_add(struct blocks *blocks, int64_t duration_ns) {
    struct spread *spreads = blocks->spreads.items;
    size_t count = blocks->spreads.count;
    if (count && spreads[count - 1].count < UINT64_C(1) << blocks->length_log2) {
        spread_add(&spreads[count - 1], duration_ns);
        return;
    }
    if (count == MAX_BLOCKS) {
        for (size_t i = 0; i < MAX_BLOCKS / 2; i++)
            spreads[i] = spread_join(spreads[2 * i], spreads[2 * i + 1]);
        blocks->spreads.count = MAX_BLOCKS / 2;
        blocks->length_log2++;
    }
    spread_add(VEC_ADD(&blocks->spreads), duration_ns);
}
